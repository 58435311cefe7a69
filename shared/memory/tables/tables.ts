import { isDeepStrictEqual } from 'node:util';
import { marshall } from '@aws-sdk/util-dynamodb';
import { marshalled } from '../../aws/marshalled.ts';
import { InvalidInputError } from '../../core/model/errors.ts';
import type { CancellationReason } from '../../core/table/transaction.ts';
import type { Values } from '../../core/table/values.ts';
import type { Write } from '../../core/table/writes.ts';
import { describeTable, type TableDefinition, type TableDescription } from './definition.ts';
import { performNow, validate } from './dynalite.ts';
import { answer } from './requests.ts';
import { Storage } from './storage.ts';
import { transact } from './transact.ts';
import { DynamoDbError, fromWire, toWire, type WireItem, type WireRequest } from './wire.ts';

/** One of the user's tables, in the document client's plain values. */
export interface TestTable {
  put(item: Values): Promise<void>;
  get(key: Values): Promise<Values | undefined>;
  delete(key: Values): Promise<void>;
  /** Every item. As in DynamoDB, only those that share a partition key are in order. */
  scan(): Promise<Values[]>;
}

/** The user's own tables. dynalite evaluates their expressions, and is loaded when the first one is defined. */
export class MemoryTables {
  readonly #storage = new Storage();

  get isEmpty(): boolean {
    return this.#storage.descriptions.size === 0;
  }

  define(definitions: Readonly<Record<string, TableDefinition>>): void {
    for (const [name, definition] of Object.entries(definitions)) this.#add(describeTable(name, definition));
  }

  /** Takes over the tables and items of another. */
  copyFrom(other: MemoryTables): void {
    for (const [name, description] of other.#storage.descriptions) {
      this.#add(description);
      for (const json of other.#storage.itemsOf(name)) this.#call('PutItem', name, { Item: JSON.parse(json) });
    }
  }

  keyNamesOf(table: string | undefined): string[] | undefined {
    return this.#storage.descriptions.get(table ?? '')?.KeySchema.map(({ AttributeName }) => AttributeName);
  }

  table(name: string): TestTable {
    this.#storage.describe(name);
    return {
      put: async (item) => void this.#call('PutItem', name, { Item: wireItemOf(item) }),
      get: async (key) => this.get(name, key),
      delete: async (key) => void this.#call('DeleteItem', name, { Key: wireItemOf(key) }),
      scan: async () => this.#storage.itemsOf(name).map((json) => fromWire(JSON.parse(json))),
    };
  }

  get(table: string | undefined, key: Values | undefined): Values | undefined {
    const { Item } = this.#call('GetItem', this.#storage.describe(table).TableName, { Key: wireItemOf(key ?? {}) });
    return Item && fromWire(Item);
  }

  /** Applies all of the writes or none, and says why each failed. Throws a `DynamoDbError` to refuse them whole. */
  write(writes: readonly Write[], { dryRun = false } = {}): (CancellationReason | undefined)[] {
    return transact(this.#storage, toWire(writes.map(marshalled)), dryRun).map(
      (failure) =>
        failure && {
          type: failure.Code === 'ConditionalCheckFailed' ? 'condition' : 'invalid',
          reason: { name: failure.Code, message: failure.Message },
        },
    );
  }

  /** Answers a request from one of the SDK's clients. */
  answer(operation: string, request: WireRequest): Promise<object> {
    return answer(this.#storage, operation, request);
  }

  #call(operation: string, TableName: string, fields: WireRequest) {
    return performNow(this.#storage, operation, validate(this.#storage, operation, { TableName, ...fields }));
  }

  #add(description: TableDescription): void {
    const { TableName: name } = description;
    const { descriptions } = this.#storage;
    if (!isDeepStrictEqual(descriptions.get(name) ?? description, description)) {
      throw new InvalidInputError(`Connected applications share the table ${name}, but define it differently.`);
    }
    try {
      validate(this.#storage, 'CreateTable', toWire(description));
    } catch (error) {
      if (!(error instanceof DynamoDbError)) throw error;
      throw new InvalidInputError(`DynamoDB would not create the table ${name}: ${error.message}`);
    }
    descriptions.set(name, description);
  }
}

const wireItemOf = (values: Values) => toWire<WireItem>(marshall(values, { removeUndefinedValues: true }));
