import type { BusEvent } from '../core/message/publication.ts';
import { EVENT_SOURCE } from '../core/model/events.ts';
import type { Bus, SendResult } from '../ports.ts';
import type { AwsConfig } from './config.ts';
import { clientConfig } from './config.ts';
import { UNANSWERED, unsent } from './failures.ts';
import { lazyClient } from './lazy.ts';

export type PutEvents = (entries: readonly BusEvent[]) => Promise<SendResult[]>;

export function eventPutter(config: AwsConfig = {}): PutEvents {
  const eventBridge = lazyClient(
    () => import('./sdk/eventbridge.ts'),
    (sdk) => new sdk.EventBridgeClient(clientConfig(config)),
  );

  return async (entries) => {
    if (entries.length === 0) return [];
    const Entries = entries.map((entry) => ({ ...entry, Resources: entry.Resources && [...entry.Resources] }));
    try {
      const { sdk, client } = await eventBridge();
      const response = await client.send(new sdk.PutEventsCommand({ Entries }));
      return entries.map((_, index): SendResult => {
        const entry = response.Entries?.[index];
        if (entry?.ErrorCode) return unsent({ name: entry.ErrorCode, message: entry.ErrorMessage ?? '' });
        return entry?.EventId ? { status: 'sent' } : unsent(UNANSWERED);
      });
    } catch (error) {
      const result = unsent(error);
      return entries.map(() => result);
    }
  };
}

export function eventBridgeBus(bus: string, config: AwsConfig = {}, putEvents = eventPutter(config)): Bus {
  return {
    publish: (events) =>
      putEvents(
        events.map((event) => ({
          EventBusName: bus,
          Source: EVENT_SOURCE,
          DetailType: event['detail-type'],
          Detail: JSON.stringify(event.detail),
        })),
      ),
  };
}
