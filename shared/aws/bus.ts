import { EVENT_SOURCE } from '../core/model/events.ts';
import type { Bus, SendResult } from '../ports.ts';
import { type AwsConfig, clientConfig } from './config.ts';
import { UNANSWERED, unsent } from './failures.ts';
import { lazyClient } from './lazy.ts';

export function eventBridgeBus(bus: string, config: AwsConfig = {}): Bus {
  const eventBridge = lazyClient(
    () => import('./sdk/eventbridge.ts'),
    (sdk) => new sdk.EventBridgeClient(clientConfig(config)),
  );

  return {
    async publish(events) {
      if (events.length === 0) return [];
      const Entries = events.map((event) => ({
        EventBusName: bus,
        Source: EVENT_SOURCE,
        DetailType: event['detail-type'],
        Detail: JSON.stringify(event.detail),
      }));
      try {
        const { sdk, client } = await eventBridge();
        const response = await client.send(new sdk.PutEventsCommand({ Entries }));
        return events.map((_, index): SendResult => {
          const entry = response.Entries?.[index];
          if (entry?.ErrorCode) return unsent({ name: entry.ErrorCode, message: entry.ErrorMessage ?? '' });
          return entry?.EventId ? { status: 'sent' } : unsent(UNANSWERED);
        });
      } catch (error) {
        const result = unsent(error);
        return events.map(() => result);
      }
    },
  };
}
