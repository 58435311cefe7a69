import { transactItemOf } from '../aws/commit.ts';
import { storedKey } from '../aws/rows.ts';
import type { Key } from '../core/table/keys.ts';
import type { Action, CommitResult } from '../core/table/transaction.ts';
import { weightOf } from '../core/table/values.ts';
import { allWritesIn, Bill, type KeyNames } from './billing.ts';
import { COUNTERS, isTransaction } from './latency.ts';
import type { Network } from './process.ts';

/** What an application has used so far, as AWS would bill it. */
export interface Usage {
  /** By the player, the exception class, the supervisor and the operator. Lambda's own polling is left out. */
  readonly calls: number;
  /** On our table, its indexes and the handlers' tables, cancelled transactions included. */
  readonly writeUnits: number;
  readonly readUnits: number;
}

const OUR_TABLE = 'sqs-antidote';
const KEYS_PER_CALL = 100;

/** Counts the calls that pass through its network. */
export class UsageMeter {
  #calls = 0;
  readonly #bill: Bill;
  /** Billing takes about as long as the call itself, and most tests never ask. */
  #unbilled: (() => void)[] = [];

  constructor(keyNames?: KeyNames) {
    this.#bill = new Bill(keyNames);
  }

  readonly network: Network = async (call) => {
    const { port, method, args } = call;
    const readsByKey = port === 'store' && (method === 'get' || method === 'getItems');
    this.#calls += readsByKey ? Math.ceil((args[0] as Key[]).length / KEYS_PER_CALL) : 1;
    const answer = await call.perform();
    if (port === 'store') this.#unbilled.push(() => this.#billCall(method, args[0], answer));
    return answer;
  };

  get usage(): Usage {
    for (const bill of this.#unbilled) bill();
    this.#unbilled = [];
    const { units } = this.#bill;
    return { calls: this.#calls, writeUnits: allWritesIn(units), readUnits: units.reads };
  }

  #billCall(method: string, input: unknown, answer: unknown): void {
    if (method === 'commit') this.#billCommit(input as Action[], answer as CommitResult);
    else if (method === 'get') for (const key of input as Key[]) this.#bill.get(OUR_TABLE, storedKey(key));
    else if (method === 'getItems') for (const item of answer as unknown[]) this.#bill.query(weightOf(item), true);
    else if (method === 'counts') this.#bill.units.reads += COUNTERS;
    else if (method !== 'keyNamesOf') this.#bill.query(weightOf(answer), method === 'backlog');
  }

  #billCommit(actions: readonly Action[], { status }: CommitResult): void {
    if (status === 'refused') return;
    const options = { inTransaction: isTransaction(actions), applied: status === 'committed' };
    for (const action of actions) this.#bill.write(transactItemOf(action, OUR_TABLE), options);
  }
}
