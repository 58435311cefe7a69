import type { Ports } from '../ports.ts';
import { InfrastructureError } from './faults.ts';
import type { Timing } from './retries.ts';

/**
 * The ports of one invocation, whose calls and retries end before it does. A call that hung until Lambda's timeout
 * would look like a crash, and could be counted against a message.
 */
export function portsUntil(deadline: number, ports: Ports): Ports & Timing {
  const { clock, settings } = ports;
  const retriesEndAt = deadline - settings.commitReserveMs / 2;

  function inTime(call: Promise<unknown>): Promise<unknown> {
    // Near the deadline a call gets half of the time that is left, so that claims can still be given back.
    const limitMs = Math.max(retriesEndAt - clock.now(), (deadline - clock.now()) / 2);
    return new Promise((resolve, reject) => {
      const cancel = clock.after(limitMs, () => reject(new InfrastructureError('AWS did not answer in time.')));
      call.then(resolve, reject).finally(cancel);
    });
  }

  const limited = <Port extends object>(port: Port): Port =>
    new Proxy(port, {
      get:
        (_, method) =>
        (...args: unknown[]) =>
          inTime(Reflect.apply(Reflect.get(port, method) as () => Promise<unknown>, port, args)),
    });

  const { store, blobs, queues, bus, publisher } = ports;
  return {
    ...ports,
    retriesEndAt,
    store: limited(store),
    blobs: limited(blobs),
    queues: limited(queues),
    bus: limited(bus),
    publisher: limited(publisher),
  };
}
