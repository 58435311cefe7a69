import type { ItemAddress } from '../core/table/reads.ts';
import { textOfAddress } from '../core/table/reads.ts';
import type { Values } from '../core/table/values.ts';
import type { Ports } from '../ports.ts';
import type { Request } from './gather.ts';
import { gather } from './gather.ts';
import { withRetries } from './retries.ts';

const REFUSALS = /Validation|Serialization|ResourceNotFound|AccessDenied/;

/** Whether DynamoDB has refused a read for what was asked: a missing table or grant, or a key that does not fit. */
export const isRefusedRead = (error: unknown): boolean => error instanceof Error && REFUSALS.test(error.name);

/** Reads the user's items. What the handlers ask for at about the same time is one call. */
export function itemReader(ports: Ports): (address: ItemAddress) => Promise<Values | undefined> {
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
  return gather((flush) => ports.clock.after(0, flush), serve);
}
