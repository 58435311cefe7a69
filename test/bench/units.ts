import type { BatchGetItemInput } from '@aws-sdk/client-dynamodb';
import { Bill, type Units } from '../../shared/testing/billing.ts';
import type { Call } from './proxy.ts';

/** Bills the requests that the proxy has seen. It must see every write, to know what each one replaces. */
export class Meter {
  readonly #bill = new Bill();

  unitsOf(calls: readonly Call[]): Units {
    const bill = this.#bill;
    bill.units = { tableWrites: 0, statusIndexWrites: 0, dueIndexWrites: 0, reads: 0 };
    for (const { operation, body } of calls) {
      const input = () => JSON.parse(body.toString());
      if (operation === 'BatchGetItem') this.#read(input());
      if (operation === 'PutItem') bill.write({ Put: input() });
      if (operation === 'UpdateItem') bill.write({ Update: input() });
      if (operation === 'DeleteItem') bill.write({ Delete: input() });
      if (operation !== 'TransactWriteItems') continue;
      for (const write of input().TransactItems) bill.write(write, { inTransaction: true });
    }
    return bill.units;
  }

  #read({ RequestItems = {} }: BatchGetItemInput): void {
    for (const [table, { Keys = [], ConsistentRead = false }] of Object.entries(RequestItems)) {
      for (const key of Keys) this.#bill.get(table, key, ConsistentRead);
    }
  }
}
