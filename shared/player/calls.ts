import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { Call } from '../core/message/wire.ts';
import { SettingsError, UnknownCallError, UnplayableError } from '../core/model/errors.ts';
import { trimmed } from '../core/model/reason.ts';
import type { Component } from './api/component.ts';
import type { Transaction } from './api/transaction.ts';

export function byName<C extends Component>(components: readonly C[] = []): ReadonlyMap<string, C> {
  const named = new Map<string, C>();
  for (const component of components) {
    if (named.has(component.name)) throw new SettingsError(`Two components are named ${component.name}. Rename one.`);
    named.set(component.name, component);
  }
  return named;
}

/** Names come from the message, so `constructor` and `__proto__` must find nothing. */
const declared = <T>(members: Readonly<Record<string, T>> | undefined, name: string): T | undefined =>
  members && Object.hasOwn(members, name) ? members[name] : undefined;

export const quoted = (name: string): string => JSON.stringify(trimmed(name, 80));

/**
 * Plays recorded calls in order, on a fresh set of properties. All of them are checked before any is played,
 * so that a bad last call does not follow the outside effects of a good first one.
 */
export async function playCalls(
  component: Component,
  calls: readonly Call[],
  tx: Transaction,
  first?: (self: object) => unknown,
): Promise<void> {
  const self: Record<string, unknown> = structuredClone({ ...component.properties });
  const checked: (() => unknown)[] = [];
  for (const call of calls) {
    if ('method' in call) {
      const method = declared(component.methods, call.method);
      if (!method) throw new UnknownCallError(`${component.name} has no method ${quoted(call.method)}.`);
      const args = await validated(component, call.method, call.args);
      checked.push(() => method.call(self, args as never, tx));
    } else {
      if (!Object.hasOwn(self, call.set))
        throw new UnknownCallError(`${component.name} has no property ${quoted(call.set)}.`);
      const value = await validated(component, call.set, call.value);
      checked.push(() => Object.assign(self, { [call.set]: value }));
    }
  }
  await first?.(self);
  for (const play of checked) {
    tx.signal.throwIfAborted();
    await play();
  }
}

async function validated(component: Component, member: string, value: unknown): Promise<unknown> {
  const schema = declared<StandardSchemaV1 | undefined>(component.schemas, member);
  if (!schema) return value;
  const result = await schema['~standard'].validate(value);
  if (!result.issues) return result.value;
  // A validator's own message may quote the value, so only the paths are named.
  const paths = new Set(result.issues.map(({ path = [] }) => path.map(keyIn).join('.') || 'the top level'));
  throw new UnplayableError(`${component.name}.${member} fails its schema at ${[...paths].slice(0, 10).join(', ')}.`);
}

const keyIn = (part: PropertyKey | StandardSchemaV1.PathSegment) => String(typeof part === 'object' ? part.key : part);
