import type {
  BacklogEntry,
  Circuit,
  ConversationItem,
  Item,
  MessageItem,
  PayloadItem,
  PlayerHealth,
  QueueSwitch,
  ShardsInUse,
  StoppedMappings,
  SweepLease,
} from '../model/items.ts';

export interface Key<T extends Item = Item> {
  readonly pk: string;
  readonly sk: string;
  /** Never set. It tells the compiler what kind of item the key is for. */
  readonly itemType?: T;
}

/** A partition serves 3,000 reads a second, so 32 copies of the switch serve 96,000 batches. */
export const SWITCH_COPIES = 32;

export const padded = (number: number | string, width = 15) => String(number).padStart(width, '0');

export const keys = {
  message: (id: string): Key<MessageItem> => ({ pk: `message#${id}`, sk: '#' }),
  payload: (key: string): Key<PayloadItem> => ({ pk: `payload#${key}`, sk: '#' }),
  conversation: (handle: string): Key<ConversationItem> => ({ pk: `conversation#${handle}`, sk: '#' }),
  backlogEntry: (handle: string, position: number): Key<BacklogEntry> => ({
    pk: `conversation#${handle}`,
    sk: `slot#${padded(position)}`,
  }),
  switch: (copy: number): Key<QueueSwitch> => ({ pk: `switch#${copy}`, sk: '#' }),
  circuit: (name: string): Key<Circuit> => ({ pk: `circuit#${name}`, sk: '#' }),
  mappings: (): Key<StoppedMappings> => ({ pk: 'mappings', sk: '#' }),
  sweep: (): Key<SweepLease> => ({ pk: 'sweep', sk: '#' }),
  player: (): Key<PlayerHealth> => ({ pk: 'player', sk: '#' }),
  shards: (): Key<ShardsInUse> => ({ pk: 'shards', sk: '#' }),
};

export function keyOf(item: Item): Key {
  switch (item.type) {
    case 'receipt':
    case 'record':
      return keys.message(item.id);
    case 'payload':
      return keys.payload(item.key);
    case 'conversation':
      return keys.conversation(item.handle);
    case 'backlog-entry':
      return keys.backlogEntry(item.handle, item.position);
    case 'switch':
      return keys.switch(item.copy);
    case 'circuit':
      return keys.circuit(item.name);
    case 'mappings':
      return keys.mappings();
    case 'sweep':
      return keys.sweep();
    case 'player':
      return keys.player();
    case 'shards':
      return keys.shards();
  }
}

/** A key's `pk` and `sk` as one string, because a Map or Set compares objects by identity. */
export const addressOf = ({ pk, sk }: Key): string => (sk === '#' ? pk : `${sk} ${pk}`);
