AWSTemplateFormatVersion: "2010-09-09"
Description: Sends up to three routes of an HTTP API to one function

Parameters:
  Api: {Type: String}
  Function: {Type: String}
  Route1: {Type: String}
  Route2: {Type: String, Default: ""}
  Route3: {Type: String, Default: ""}

Conditions:
  HasRoute2: !Not [!Equals [!Ref Route2, ""]]
  HasRoute3: !Not [!Equals [!Ref Route3, ""]]

Resources:
  Permission:
    Type: AWS::Lambda::Permission
    Properties:
      Action: lambda:InvokeFunction
      FunctionName: !Ref Function
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*

  Integration:
    Type: AWS::ApiGatewayV2::Integration
    Properties:
      ApiId: !Ref Api
      IntegrationType: AWS_PROXY
      IntegrationUri: !Ref Function
      PayloadFormatVersion: "2.0"

  First:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: !Ref Route1, Target: !Sub "integrations/${Integration}"}

  Second:
    Type: AWS::ApiGatewayV2::Route
    Condition: HasRoute2
    Properties: {ApiId: !Ref Api, RouteKey: !Ref Route2, Target: !Sub "integrations/${Integration}"}

  Third:
    Type: AWS::ApiGatewayV2::Route
    Condition: HasRoute3
    Properties: {ApiId: !Ref Api, RouteKey: !Ref Route3, Target: !Sub "integrations/${Integration}"}
