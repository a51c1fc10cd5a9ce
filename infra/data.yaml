AWSTemplateFormatVersion: "2010-09-09"
Description: Shortfuse's tables and its keys. What cannot be made again outlives the stack.

Parameters:
  Prefix: {Type: String}

Resources:
  # Links cannot be created without the key that their tables were first used with. Never rotate it.
  CodeKey:
    Type: AWS::SecretsManager::Secret
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Name: !Sub ${Prefix}/code-key
      Description: Turns Shortfuse's counters into codes. Never rotate or delete it.
      GenerateSecretString: {PasswordLength: 64, ExcludePunctuation: true}

  VisitorKey:
    Type: AWS::SecretsManager::Secret
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Name: !Sub ${Prefix}/visitor-key
      Description: Keys the hashes that count unique visitors. After a change, returning visitors count as new.
      GenerateSecretString: {PasswordLength: 64, ExcludePunctuation: true}

  # Links, the decisions beside them, and the ID counters.
  LinksTable:
    Type: AWS::DynamoDB::GlobalTable
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      TableName: !Sub ${Prefix}-links
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
        - {AttributeName: group_key, AttributeType: S}
        - {AttributeName: group_order, AttributeType: S}
        - {AttributeName: site_key, AttributeType: S}
        - {AttributeName: site_order, AttributeType: S}
        - {AttributeName: due_key, AttributeType: S}
        - {AttributeName: due_order, AttributeType: S}
      KeySchema: [{AttributeName: pk, KeyType: HASH}, {AttributeName: sk, KeyType: RANGE}]
      GlobalSecondaryIndexes:
        - IndexName: by_group
          KeySchema: [{AttributeName: group_key, KeyType: HASH}, {AttributeName: group_order, KeyType: RANGE}]
          Projection: {ProjectionType: KEYS_ONLY}
        - IndexName: by_site
          KeySchema: [{AttributeName: site_key, KeyType: HASH}, {AttributeName: site_order, KeyType: RANGE}]
          Projection: {ProjectionType: KEYS_ONLY}
        - IndexName: by_due
          KeySchema: [{AttributeName: due_key, KeyType: HASH}, {AttributeName: due_order, KeyType: RANGE}]
          Projection: {ProjectionType: KEYS_ONLY}
      TimeToLiveSpecification: {AttributeName: ttl, Enabled: true}
      StreamSpecification: {StreamViewType: NEW_AND_OLD_IMAGES}
      Replicas:
        - Region: !Ref AWS::Region
          PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}

  # Owners, keys and members.
  AccountsTable:
    Type: AWS::DynamoDB::GlobalTable
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      TableName: !Sub ${Prefix}-accounts
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
        - {AttributeName: group_key, AttributeType: S}
        - {AttributeName: group_order, AttributeType: S}
      KeySchema: [{AttributeName: pk, KeyType: HASH}, {AttributeName: sk, KeyType: RANGE}]
      GlobalSecondaryIndexes:
        - IndexName: by_group
          KeySchema: [{AttributeName: group_key, KeyType: HASH}, {AttributeName: group_order, KeyType: RANGE}]
          Projection: {ProjectionType: KEYS_ONLY}
      TimeToLiveSpecification: {AttributeName: ttl, Enabled: true}
      StreamSpecification: {StreamViewType: NEW_AND_OLD_IMAGES}
      Replicas:
        - Region: !Ref AWS::Region
          PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}

  # The hash chains.
  AuditTable:
    Type: AWS::DynamoDB::GlobalTable
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      TableName: !Sub ${Prefix}-audit
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
      KeySchema: [{AttributeName: pk, KeyType: HASH}, {AttributeName: sk, KeyType: RANGE}]
      TimeToLiveSpecification: {AttributeName: ttl, Enabled: true}
      StreamSpecification: {StreamViewType: NEW_AND_OLD_IMAGES}
      Replicas:
        - Region: !Ref AWS::Region
          PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}

  # Clicks spent against click limits.
  CountersTable:
    Type: AWS::DynamoDB::GlobalTable
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      TableName: !Sub ${Prefix}-counters
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
        - {AttributeName: due_key, AttributeType: S}
        - {AttributeName: due_order, AttributeType: S}
      KeySchema: [{AttributeName: pk, KeyType: HASH}, {AttributeName: sk, KeyType: RANGE}]
      GlobalSecondaryIndexes:
        - IndexName: by_due
          KeySchema: [{AttributeName: due_key, KeyType: HASH}, {AttributeName: due_order, KeyType: RANGE}]
          Projection: {ProjectionType: KEYS_ONLY}
      TimeToLiveSpecification: {AttributeName: ttl, Enabled: true}
      StreamSpecification: {StreamViewType: NEW_AND_OLD_IMAGES}
      Replicas:
        - Region: !Ref AWS::Region
          PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}

  # Idempotency records and dedupe claims, each kept for a day.
  RequestsTable:
    Type: AWS::DynamoDB::GlobalTable
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      TableName: !Sub ${Prefix}-requests
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
      KeySchema: [{AttributeName: pk, KeyType: HASH}, {AttributeName: sk, KeyType: RANGE}]
      TimeToLiveSpecification: {AttributeName: ttl, Enabled: true}
      Replicas:
        - Region: !Ref AWS::Region

  # Rate-limit windows.
  LimitsTable:
    Type: AWS::DynamoDB::GlobalTable
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      TableName: !Sub ${Prefix}-limits
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
      KeySchema: [{AttributeName: pk, KeyType: HASH}, {AttributeName: sk, KeyType: RANGE}]
      TimeToLiveSpecification: {AttributeName: ttl, Enabled: true}
      Replicas:
        - Region: !Ref AWS::Region

  # Wide decisions that are not yet marked on their links, and each link's recent changes.
  DenysetTable:
    Type: AWS::DynamoDB::GlobalTable
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      TableName: !Sub ${Prefix}-denyset
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
      KeySchema: [{AttributeName: pk, KeyType: HASH}, {AttributeName: sk, KeyType: RANGE}]
      TimeToLiveSpecification: {AttributeName: ttl, Enabled: true}
      StreamSpecification: {StreamViewType: NEW_AND_OLD_IMAGES}
      Replicas:
        - Region: !Ref AWS::Region
          PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}

  # Decisions, the block and allow lists, reviews, scans and strikes.
  SafetyTable:
    Type: AWS::DynamoDB::GlobalTable
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      TableName: !Sub ${Prefix}-safety
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
        - {AttributeName: group_key, AttributeType: S}
        - {AttributeName: group_order, AttributeType: S}
        - {AttributeName: due_key, AttributeType: S}
        - {AttributeName: due_order, AttributeType: S}
      KeySchema: [{AttributeName: pk, KeyType: HASH}, {AttributeName: sk, KeyType: RANGE}]
      GlobalSecondaryIndexes:
        - IndexName: by_group
          KeySchema: [{AttributeName: group_key, KeyType: HASH}, {AttributeName: group_order, KeyType: RANGE}]
          Projection: {ProjectionType: KEYS_ONLY}
        - IndexName: by_due
          KeySchema: [{AttributeName: due_key, KeyType: HASH}, {AttributeName: due_order, KeyType: RANGE}]
          Projection: {ProjectionType: KEYS_ONLY}
      TimeToLiveSpecification: {AttributeName: ttl, Enabled: true}
      StreamSpecification: {StreamViewType: NEW_AND_OLD_IMAGES}
      Replicas:
        - Region: !Ref AWS::Region
          PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}

  # Feed entries, which the next download brings back.
  FeedsTable:
    Type: AWS::DynamoDB::GlobalTable
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      TableName: !Sub ${Prefix}-feeds
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
      KeySchema: [{AttributeName: pk, KeyType: HASH}, {AttributeName: sk, KeyType: RANGE}]
      TimeToLiveSpecification: {AttributeName: ttl, Enabled: true}
      Replicas:
        - Region: !Ref AWS::Region

  # Clicks by hour and by day.
  ClicksTable:
    Type: AWS::DynamoDB::GlobalTable
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      TableName: !Sub ${Prefix}-clicks
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
        - {AttributeName: due_key, AttributeType: S}
        - {AttributeName: due_order, AttributeType: S}
      KeySchema: [{AttributeName: pk, KeyType: HASH}, {AttributeName: sk, KeyType: RANGE}]
      GlobalSecondaryIndexes:
        - IndexName: by_due
          KeySchema: [{AttributeName: due_key, KeyType: HASH}, {AttributeName: due_order, KeyType: RANGE}]
          Projection: {ProjectionType: KEYS_ONLY}
      TimeToLiveSpecification: {AttributeName: ttl, Enabled: true}
      Replicas:
        - Region: !Ref AWS::Region
          PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}

Outputs:
  TableArnPrefix:
    Value: !Sub arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${Prefix}
  CodeKeyArnPattern:
    Value: !Sub arn:${AWS::Partition}:secretsmanager:${AWS::Region}:${AWS::AccountId}:secret:${Prefix}/code-key-??????
  VisitorKeyArnPattern:
    Value: !Sub arn:${AWS::Partition}:secretsmanager:${AWS::Region}:${AWS::AccountId}:secret:${Prefix}/visitor-key-??????
  AuditStreamArn:
    Value: !GetAtt AuditTable.StreamArn
