// Another team's CDK app, which knows only the shop's name.
import { App, Stack } from 'aws-cdk-lib';
import { SqsQueue } from 'aws-cdk-lib/aws-events-targets';
import { AccountRootPrincipal, Role } from 'aws-cdk-lib/aws-iam';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { type IQueuedApplication, QueuedApplication } from 'sqs-antidote/cdk';

const stack = new Stack(new App(), 'Billing');
const shop: IQueuedApplication = QueuedApplication.fromApplicationName(stack, 'Shop', stack.node.getContext('name'));
shop.grantSend(new Role(stack, 'Api', { assumedBy: new AccountRootPrincipal() }));
shop.onDeadLetter('Audit', { target: new SqsQueue(new Queue(stack, 'Audit')) });
shop.connect(
  new QueuedApplication(stack, 'Billing', { applicationName: 'Billing', player: { entry: 'lib/orders.ts' } }),
);
