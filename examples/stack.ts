import { Duration, Stack, Validations } from 'aws-cdk-lib';
import { SqsQueue } from 'aws-cdk-lib/aws-events-targets';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { StringParameter } from 'aws-cdk-lib/aws-ssm';
import type { Construct } from 'constructs';
import { BankExample } from './bank/construct.ts';
import { DIRECTORY_PARAMETER, type Directory } from './directory.ts';
import { FailureLog } from './failures/construct.ts';
import { InventoryExample } from './inventory/construct.ts';
import { ShopExample } from './shop/construct.ts';

/** All of the examples in one stack, so that a plain `cdk deploy` needs no arguments. */
export class ExamplesStack extends Stack {
  constructor(scope: Construct, id: string) {
    super(scope, id);
    // The CDK makes every function depend on its role, which cfn-lint calls redundant.
    this.addMetadata('cfn-lint', { config: { ignore_checks: ['W3005'] } });

    const { bank, accounts, declines } = new BankExample(this, 'Bank');
    const { inventory, workstation, shipping, parts, jobs, shipments, outages } = new InventoryExample(this, 'Factory');
    const { shop, table: shopTable } = new ShopExample(this, 'Shop');
    const { failures } = new FailureLog(this, 'FailureLog', bank);

    const feed = new Queue(this, 'Feed', { retentionPeriod: Duration.minutes(10), enforceSSL: true });
    Validations.of(feed).acknowledge({
      id: 'AwsSolutions-SQS3',
      reason: 'It holds copies of events for the tour to print, and they are of no use later.',
    });
    for (const application of [bank, inventory, workstation, shipping, shop]) {
      application.onEvent('Feed', { target: new SqsQueue(feed) });
    }

    const directory: Directory = {
      tables: {
        accounts: accounts.tableName,
        declines: declines.tableName,
        failures: failures.tableName,
        parts: parts.tableName,
        jobs: jobs.tableName,
        shipments: shipments.tableName,
        outages: outages.tableName,
        shop: shopTable.tableName,
      },
      feedUrl: feed.queueUrl,
    };
    new StringParameter(this, 'Directory', {
      parameterName: DIRECTORY_PARAMETER,
      stringValue: this.toJsonString(directory),
    });
  }
}
