import type { Item } from '../core/model/items.ts';
import type { Key } from '../core/table/keys.ts';
import { addressOf, keyOf } from '../core/table/keys.ts';
import type { ItemAddress } from '../core/table/reads.ts';
import { textOfAddress } from '../core/table/reads.ts';
import type { Values } from '../core/table/values.ts';
import type { Ports } from '../ports.ts';
import type { Request } from './gather.ts';
import { gather, soon } from './gather.ts';
import { withRetries } from './retries.ts';

/** Resolves to the items that exist, by `addressOf` their key. The map may also hold items that others asked for. */
export type ReadItems = (keys: readonly Key[]) => Promise<ReadonlyMap<string, Item>>;

/** Reads our own items. What is asked for at about the same time is one call. */
export function ownItemReader(ports: Ports): ReadItems {
  return gather(soon(ports.clock), async (requests) => {
    const distinct = new Map<string, Key>();
    for (const { input } of requests) for (const key of input) distinct.set(addressOf(key), key);
    const items = await withRetries(ports, () => ports.store.get([...distinct.values()]));
    const found = new Map(items.map((item) => [addressOf(keyOf(item)), item]));
    for (const request of requests) request.resolve(found);
  });
}

const REFUSALS = /Validation|Serialization|ResourceNotFound|AccessDenied/;

/** Whether DynamoDB has refused a read for what was asked: a missing table or grant, or a key that does not fit. */
export const isRefusedRead = (error: unknown): boolean => error instanceof Error && REFUSALS.test(error.name);

/** The same for the user's items. */
export function userItemReader(ports: Ports): (address: ItemAddress) => Promise<Values | undefined> {
  async function serve(requests: Request<ItemAddress, Values | undefined>[]): Promise<void> {
    const distinct = new Map(requests.map(({ input }) => [textOfAddress(input), input]));
    const answer = await withRetries(ports, () =>
      ports.store
        .getItems([...distinct.values()])
        .catch((error: Error) => (isRefusedRead(error) ? error : Promise.reject(error))),
    );
    if (Array.isArray(answer)) {
      const found = new Map([...distinct.keys()].map((text, index) => [text, answer[index]]));
      for (const { input, resolve } of requests) resolve(found.get(textOfAddress(input)));
    } else if (distinct.size === 1) {
      for (const { reject } of requests) reject(answer);
    } else {
      // One handler's mistake gets the whole call refused, and the others must not pay for it.
      await Promise.all(requests.map((request) => serve([request])));
    }
  }
  return gather(soon(ports.clock), serve);
}
