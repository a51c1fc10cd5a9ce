AWSTemplateFormatVersion: "2010-09-09"
Description: One region's alarms. docs/operations.md says what to do about each.

Parameters:
  Deployment: {Type: String}
  Email: {Type: String, Default: ""}
  AggregateFunction: {Type: String}
  OutboxFunction: {Type: String}
  DeadJobs: {Type: String}
  DeadNotices: {Type: String}
  DeadBatches: {Type: String}

Conditions:
  HasEmail: !Not [!Equals [!Ref Email, ""]]

Resources:
  Topic:
    Type: AWS::SNS::Topic

  Subscription:
    Type: AWS::SNS::Subscription
    Condition: HasEmail
    Properties: {TopicArn: !Ref Topic, Protocol: email, Endpoint: !Ref Email}

  RedirectsFail:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Visitors have been getting 503 for five minutes
      Namespace: Shortfuse
      MetricName: RedirectErrors
      Dimensions: [{Name: Deployment, Value: !Ref Deployment}]
      Statistic: Sum
      Period: 60
      EvaluationPeriods: 5
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

  ReportsWait:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A report or an appeal has waited for over two hours
      Namespace: Shortfuse
      MetricName: OldestReviewSeconds
      Dimensions: [{Name: Deployment, Value: !Ref Deployment}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 7200
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

  FeedIsStale:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A feed has had no good download for over an hour
      Namespace: Shortfuse
      MetricName: StalestFeedSeconds
      Dimensions: [{Name: Deployment, Value: !Ref Deployment}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 3
      ComparisonOperator: GreaterThanThreshold
      Threshold: 3600
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

  SourcesFail:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A reputation source keeps failing, so new links show an interstitial
      Namespace: Shortfuse
      MetricName: ReputationFailures
      Dimensions: [{Name: Deployment, Value: !Ref Deployment}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 3
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

  LookupBudgetIsSpent:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Web Risk is being skipped for the rest of the day
      Namespace: Shortfuse
      MetricName: ReputationOverBudget
      Dimensions: [{Name: Deployment, Value: !Ref Deployment}]
      Statistic: Sum
      Period: 3600
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

  DenySetFillsOrSweepStopped:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The deny-set is nearly full, or the sweep that measures it has stopped
      Namespace: Shortfuse
      MetricName: DenySetEntries
      Dimensions: [{Name: Deployment, Value: !Ref Deployment}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 3
      ComparisonOperator: GreaterThanThreshold
      Threshold: 150
      TreatMissingData: breaching
      AlarmActions: [!Ref Topic]

  CodesConflict:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Generated codes are taken
      Namespace: Shortfuse
      MetricName: CodeConflicts
      Dimensions: [{Name: Deployment, Value: !Ref Deployment}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 2
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

  ClicksAreDropped:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Clicks do not reach the stream
      Namespace: Shortfuse
      MetricName: ClicksDropped
      Dimensions: [{Name: Deployment, Value: !Ref Deployment}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 2
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

  ClicksAreRejected:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Click records are malformed
      Namespace: Shortfuse
      MetricName: ClicksRejected
      Dimensions: [{Name: Deployment, Value: !Ref Deployment}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 2
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

  ClicksLag:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Statistics are over a minute behind
      Namespace: AWS/Lambda
      MetricName: IteratorAge
      Dimensions: [{Name: FunctionName, Value: !Ref AggregateFunction}]
      Statistic: Maximum
      Period: 60
      EvaluationPeriods: 5
      ComparisonOperator: GreaterThanThreshold
      Threshold: 60000
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

  OutboxLags:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Locked copies, fan-outs and notices are over a minute behind
      Namespace: AWS/Lambda
      MetricName: IteratorAge
      Dimensions: [{Name: FunctionName, Value: !Ref OutboxFunction}]
      Statistic: Maximum
      Period: 60
      EvaluationPeriods: 5
      ComparisonOperator: GreaterThanThreshold
      Threshold: 60000
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

  JobsAreDead:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A job failed five times
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !Ref DeadJobs}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

  NoticesAreDead:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A notice failed five times
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !Ref DeadNotices}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

  BatchesAreDead:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The outbox gave up on some audit records
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !Ref DeadBatches}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

Outputs:
  TopicArn: {Value: !Ref Topic}
