AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Shortfuse, a link shortener whose blocked links stop redirecting within a minute

Parameters:
  Architecture:
    Type: String
    Default: x86_64
    AllowedValues: [x86_64, arm64]
    Description: Give sam build the same value. arm64 costs a fifth less.
  EdgeTtl:
    Type: Number
    Default: 30
    MinValue: 0
    MaxValue: 30
    Description: Seconds for which a shared cache may keep a redirect.
    ConstraintDescription: must be 0 to 30, or a block could take more than 60 seconds
  UrlLengthLimit:
    Type: Number
    Default: 2048
    MinValue: 2048
    MaxValue: 8192
    Description: The longest destination, in characters.
  OidcIssuer:
    Type: String
    Default: ""
    AllowedPattern: "^(https://.+)?$"
    Description: The issuer whose tokens members may use. Leave empty for API keys only.
  OidcAudience:
    Type: String
    Default: ""
    Description: The audience that those tokens must name.
  FreeAccountLimit:
    Type: Number
    Default: 30
    MinValue: 1
    Description: Creates and edits a minute for an owner on the free plan.
  PaidAccountLimit:
    Type: Number
    Default: 600
    MinValue: 1
    Description: Creates and edits a minute for an owner on the paid plan.
  NetworkLimit:
    Type: Number
    Default: 1200
    MinValue: 1
    Description: Creates and edits a minute from one client network.
  DestinationLimit:
    Type: Number
    Default: 3000
    MinValue: 1
    Description: New links a minute to one registered domain, across all owners.
  StoreTimeoutMs:
    Type: Number
    Default: 1500
    MinValue: 200
    MaxValue: 5000
    Description: How long one call to DynamoDB may take, retries included.
  LogRetentionDays:
    Type: Number
    Default: 30
    AllowedValues: [7, 14, 30, 90, 180, 365]
    Description: How long the functions' logs are kept.

Rules:
  OidcNeedsAnAudience:
    RuleCondition: !Not [!Equals [!Ref OidcIssuer, ""]]
    Assertions:
      - Assert: !Not [!Equals [!Ref OidcAudience, ""]]
        AssertDescription: OidcIssuer needs an OidcAudience

Globals:
  Function:
    Runtime: provided.al2023
    Handler: bootstrap
    Architectures: [!Ref Architecture]
    MemorySize: 512
    Timeout: 20
    LoggingConfig:
      LogGroup: !Ref Logs
    Environment:
      Variables:
        SHORTFUSE_TABLE_PREFIX: !Ref AWS::StackName
        SHORTFUSE_SHORT_URL: !GetAtt ShortApi.ApiEndpoint
        SHORTFUSE_EDGE_TTL: !Ref EdgeTtl
        SHORTFUSE_URL_LENGTH_LIMIT: !Ref UrlLengthLimit
        SHORTFUSE_OIDC_ISSUER: !Ref OidcIssuer
        SHORTFUSE_OIDC_AUDIENCE: !Ref OidcAudience
        SHORTFUSE_LIMIT_FREE_ACCOUNT: !Ref FreeAccountLimit
        SHORTFUSE_LIMIT_PAID_ACCOUNT: !Ref PaidAccountLimit
        SHORTFUSE_LIMIT_NETWORK: !Ref NetworkLimit
        SHORTFUSE_LIMIT_DESTINATION: !Ref DestinationLimit
        SHORTFUSE_STORE_TIMEOUT_MS: !Ref StoreTimeoutMs

Resources:
  Data:
    Type: AWS::Serverless::Application
    Properties:
      Location: infra/data.yaml
      Parameters:
        Prefix: !Ref AWS::StackName

  Logs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  # Every function builds from the workspace's root, so that all share one build of their dependencies.

  RedirectFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: rust-cargolambda
      BuildProperties: {Binary: redirect}
    Properties:
      Description: Serves the short domain
      CodeUri: .
      Timeout: 10
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: !Sub ${Data.Outputs.TableArnPrefix}-links
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:UpdateItem]
              Resource: !Sub ${Data.Outputs.TableArnPrefix}-counters

  CreateFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: rust-cargolambda
      BuildProperties: {Binary: create}
    Properties:
      Description: Creates links
      CodeUri: .
      Environment:
        Variables:
          SHORTFUSE_CODE_KEY_SECRET: !Sub ${AWS::StackName}/code-key
      Policies:
        - !Ref CallerPolicy
        - Statement:
            - Effect: Allow
              Action: [secretsmanager:GetSecretValue]
              Resource: !GetAtt Data.Outputs.CodeKeyArnPattern
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:Query, dynamodb:PutItem, dynamodb:UpdateItem]
              Resource:
                - !Sub ${Data.Outputs.TableArnPrefix}-links
                - !Sub ${Data.Outputs.TableArnPrefix}-links/index/by_site
                - !Sub ${Data.Outputs.TableArnPrefix}-requests
            - Effect: Allow
              Action: [dynamodb:PutItem]
              Resource: !Sub ${Data.Outputs.TableArnPrefix}-audit
            - Effect: Allow
              Action: [dynamodb:GetItem]
              Resource: !Sub ${Data.Outputs.TableArnPrefix}-counters

  ManageFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: rust-cargolambda
      BuildProperties: {Binary: manage}
    Properties:
      Description: Manages links, owners and keys, and runs the operator's tasks
      CodeUri: .
      Policies:
        - !Ref CallerPolicy
        - Statement:
            - Effect: Allow
              Action: [dynamodb:Query, dynamodb:PutItem, dynamodb:UpdateItem]
              Resource:
                - !Sub ${Data.Outputs.TableArnPrefix}-links
                - !Sub ${Data.Outputs.TableArnPrefix}-links/index/by_group
            - Effect: Allow
              Action: [dynamodb:BatchGetItem, dynamodb:Query, dynamodb:PutItem, dynamodb:UpdateItem, dynamodb:DeleteItem]
              Resource:
                - !Sub ${Data.Outputs.TableArnPrefix}-accounts
                - !Sub ${Data.Outputs.TableArnPrefix}-accounts/index/by_group
            - Effect: Allow
              Action: [dynamodb:Query, dynamodb:PutItem]
              Resource: !Sub ${Data.Outputs.TableArnPrefix}-audit
            - Effect: Allow
              Action: [dynamodb:GetItem]
              Resource: !Sub ${Data.Outputs.TableArnPrefix}-counters

  CallerPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: What an API function needs to authenticate and rate limit its callers
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [dynamodb:GetItem, dynamodb:Query]
            Resource: !Sub ${Data.Outputs.TableArnPrefix}-accounts
          - Effect: Allow
            Action: [dynamodb:UpdateItem]
            Resource: !Sub ${Data.Outputs.TableArnPrefix}-limits

  Api:
    Type: AWS::ApiGatewayV2::Api
    Properties:
      Name: !Sub ${AWS::StackName}-api
      ProtocolType: HTTP

  ShortApi:
    Type: AWS::ApiGatewayV2::Api
    Properties:
      Name: !Sub ${AWS::StackName}-short
      ProtocolType: HTTP

  ApiStage:
    Type: AWS::ApiGatewayV2::Stage
    Properties: {ApiId: !Ref Api, StageName: $default, AutoDeploy: true}

  ShortStage:
    Type: AWS::ApiGatewayV2::Stage
    Properties: {ApiId: !Ref ShortApi, StageName: $default, AutoDeploy: true}

  CreateRoutes:
    Type: AWS::Serverless::Application
    Properties:
      Location: infra/routes.yaml
      Parameters:
        Api: !Ref Api
        Function: !GetAtt CreateFunction.Arn
        Route1: POST /v1/links

  ManageRoutes:
    Type: AWS::Serverless::Application
    Properties:
      Location: infra/routes.yaml
      Parameters:
        Api: !Ref Api
        Function: !GetAtt ManageFunction.Arn
        Route1: $default

  RedirectRoutes:
    Type: AWS::Serverless::Application
    Properties:
      Location: infra/routes.yaml
      Parameters:
        Api: !Ref ShortApi
        Function: !GetAtt RedirectFunction.Arn
        Route1: $default

Outputs:
  ApiUrl:
    Description: The API, for SHORTFUSE_API_URL
    Value: !GetAtt Api.ApiEndpoint
  ShortUrl:
    Description: The short domain
    Value: !GetAtt ShortApi.ApiEndpoint
  ManageFunctionName:
    Description: Invoke it with events/issue-admin-key.json for the first admin key
    Value: !Ref ManageFunction
