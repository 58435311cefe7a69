export { PublishBatchCommand, SNSClient } from '@aws-sdk/client-sns';
