import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import { EventBus } from 'aws-cdk-lib/aws-events';
import { Construct } from 'constructs';
import { QueuedApplication } from 'sqs-antidote/cdk';
import { demoProps, demoTable, example } from '../common.ts';

/** A whole order flow in one application. */
export class ShopExample extends Construct {
  readonly shop: QueuedApplication;
  readonly table: ITable;

  constructor(scope: Construct, id: string) {
    super(scope, id);
    this.table = demoTable(this, 'Table', 'id');
    const sales = new EventBus(this, 'Sales', { eventBusName: 'ShopSales' });

    this.shop = new QueuedApplication(this, 'Application', {
      ...demoProps(this, 'shop/player.ts', [0, 1]),
      applicationName: 'Shop',
      exceptionClass: { entry: example('shop/compensate.ts') },
    });
    this.table.grantReadWriteData(this.shop);
    this.shop.allowPublishTo(sales);
    this.shop.addEnvironment('SHOP_TABLE', this.table.tableName);
    this.shop.addEnvironment('SALES_BUS', sales.eventBusName);
  }
}
