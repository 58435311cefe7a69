import { createRequire } from 'node:module';
import { InvalidInputError } from '../../core/model/errors.ts';
import { type Condition, withDocumentsCompared } from './document-equality.ts';
import type { Storage } from './storage.ts';
import { DynamoDbError, type WireItem, type WireRequest } from './wire.ts';

// dynalite's server would need sockets and real timers, so its operations are called directly. They are not its public
// interface, which is why package.json allows only one minor version.

export interface Answer {
  readonly Item?: WireItem;
}

type Done = (error: unknown, answer?: Answer) => void;

interface Validations {
  checkTypes(request: object, types: unknown): WireRequest;
  checkValidations(request: object, types: unknown, custom: unknown, storage: Storage): void;
}

const modules = new Map<string, unknown>();

function load<Module>(path: string): Module {
  try {
    if (!modules.has(path)) modules.set(path, createRequire(import.meta.url)(`dynalite/${path}`));
    return modules.get(path) as Module;
  } catch (cause) {
    if (Object(cause).code !== 'MODULE_NOT_FOUND') throw cause;
    throw new InvalidInputError('`tables` needs dynalite. Run: npm install --save-dev dynalite@~4.0.0');
  }
}

const fileOf = (operation: string) => `${operation.charAt(0).toLowerCase()}${operation.slice(1)}.js`;

/** Throws for what DynamoDB refuses before it looks at any item. Returns the request with its expressions parsed. */
export function validate(storage: Storage, operation: string, request: object): WireRequest {
  const validations = load<Validations>('validations/index.js');
  const { types, custom } = load<{ types: unknown; custom: unknown }>(`validations/${fileOf(operation)}`);
  try {
    const parsed = validations.checkTypes(request, types);
    validations.checkValidations(parsed, types, custom, storage);
    return parsed;
  } catch (error) {
    throw translated(error);
  }
}

/** Performs a validated operation on one item. With our storage, those end before they return. */
export function performNow(storage: Storage, operation: string, request: WireRequest): Answer {
  let outcome: Parameters<Done> = [new Error(`dynalite did not finish ${operation} at once. Use version 4.0.`)];
  start(storage, operation, request, (...given) => {
    outcome = given;
  });
  if (outcome[0]) throw translated(outcome[0]);
  return outcome[1] ?? {};
}

/** Performs any validated operation. */
export function perform(storage: Storage, operation: string, request: WireRequest): Promise<Answer> {
  return new Promise((resolve, reject) =>
    start(storage, operation, request, (error, answer = {}) => (error ? reject(translated(error)) : resolve(answer))),
  );
}

function start(storage: Storage, operation: string, request: WireRequest, done: Done): void {
  load<(storage: Storage, request: object, done: Done) => void>(`actions/${fileOf(operation)}`)(
    storage,
    withCorrectCondition(storage, request),
    done,
  );
}

function withCorrectCondition(storage: Storage, request: WireRequest): WireRequest {
  const parsed = request._condition as { readonly expression: Condition } | undefined;
  if (!parsed) return request;
  const { mapPath } = load<{ mapPath(path: unknown, item: WireItem): WireItem[string] | null }>('db/index.js');
  const expression = withDocumentsCompared(parsed.expression, (path) => {
    const { Item = {} } = performNow(storage, 'GetItem', addressIn(storage, request));
    return mapPath(path, Item) ?? undefined;
  });
  return { ...request, _condition: { ...parsed, expression } };
}

/** The table and key of the item that a write is for. */
export function addressIn(storage: Storage, request: WireRequest): WireRequest {
  const { TableName, KeySchema } = storage.describe(request.TableName);
  const Key = Object.fromEntries(
    KeySchema.map(({ AttributeName: name }) => [name, (request.Item ?? request.Key)?.[name] ?? {}]),
  );
  return { TableName, Key };
}

function translated(error: unknown): unknown {
  const { body } = Object(error) as { body?: { __type: string; message?: string; Message?: string } };
  return body ? new DynamoDbError(body.__type.replace(/.*#/, ''), body.message ?? body.Message ?? '') : error;
}
