import { Duration } from 'aws-cdk-lib';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import { LambdaFunction } from 'aws-cdk-lib/aws-events-targets';
import { Construct } from 'constructs';
import { QueuedApplication } from 'sqs-antidote/cdk';
import { demoProps, demoTable, subscriber } from '../common.ts';

/** Conversations, under each of the two policies for poison messages. */
export class InventoryExample extends Construct {
  readonly inventory: QueuedApplication;
  readonly workstation: QueuedApplication;
  readonly shipping: QueuedApplication;
  readonly parts: ITable;
  readonly jobs: ITable;
  readonly shipments: ITable;
  readonly outages: ITable;

  constructor(scope: Construct, id: string) {
    super(scope, id);

    // Service Broker's rule: no ladder, and the fifth rollback of one message turns the queue off.
    this.inventory = new QueuedApplication(this, 'Inventory', {
      ...demoProps(this, 'inventory/inventory.ts', []),
      applicationName: 'Inventory',
      fifo: true,
      poisonMessages: 'disable-queue',
    });
    this.parts = demoTable(this, 'Parts', 'part');
    this.parts.grantReadWriteData(this.inventory);
    this.inventory.addEnvironment('PARTS_TABLE', this.parts.tableName);

    const recovery = subscriber(this, 'Recovery', 'inventory/recover.ts');
    this.inventory.grantRecover(recovery);
    this.inventory.onQueueDisabled('Recover', { target: new LambdaFunction(recovery) });

    // The other side of Inventory's conversations.
    this.workstation = new QueuedApplication(this, 'Workstation', {
      ...demoProps(this, 'inventory/workstation.ts', [0]),
      applicationName: 'Workstation',
      fifo: true,
    });
    this.workstation.connect(this.inventory);
    this.jobs = demoTable(this, 'Jobs', 'job');
    this.jobs.grantWriteData(this.workstation);
    this.workstation.addEnvironment('JOBS_TABLE', this.jobs.tableName);

    // The default rule: a failing message climbs the ladder, and holds only its own conversation.
    this.shipping = new QueuedApplication(this, 'Shipping', {
      ...demoProps(this, 'inventory/shipping.ts', [0, 1]),
      applicationName: 'Shipping',
      fifo: true,
      // Quicker to open and to probe than the defaults, so that an outage can be watched.
      circuitBreaker: { failures: 5, probeInterval: Duration.seconds(2) },
    });
    this.shipments = demoTable(this, 'Shipments', 'orderId');
    this.shipments.grantWriteData(this.shipping);
    this.shipping.addEnvironment('SHIPMENTS_TABLE', this.shipments.tableName);
    this.outages = demoTable(this, 'Outages', 'service');
    this.outages.grantReadData(this.shipping);
    this.shipping.addEnvironment('OUTAGES_TABLE', this.outages.tableName);
  }
}
