// What the docs' stack snippets take for granted.
declare const stack: import('aws-cdk-lib').Stack;
declare const table: import('aws-cdk-lib/aws-dynamodb').ITable;
declare const accounts: import('aws-cdk-lib/aws-dynamodb').ITable;
declare const api: import('aws-cdk-lib/aws-iam').IGrantable;
declare const oncall: import('aws-cdk-lib/aws-sns').ITopic;
declare const targets: typeof import('aws-cdk-lib/aws-events-targets');
declare const bank: import('sqs-antidote/cdk').QueuedApplication;
declare const role: import('aws-cdk-lib/aws-iam').IRole;
declare const oldDeadLetters: import('aws-cdk-lib/aws-sqs').IQueue;
declare const payments: { charge(card: string, options: { key: string }): Promise<{ id: string }> };
