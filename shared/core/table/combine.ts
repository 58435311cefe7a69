import type { Changes } from './changes.ts';
import { mergeChanges } from './merging.ts';
import type { TransactionPart } from './packing.ts';
import { bytesOf, ROOM_BYTES } from './packing.ts';
import { textOfAddress } from './reads.ts';
import { itemKeyOf, operationOf } from './writes.ts';

/** Parts whose writes to one item have been merged, so that they share a transaction instead of taking turns. */
export interface Combination<Part> {
  readonly parts: Part[];
  changes: Changes;
  bytes: number;
}

/** Combines the parts that write to one item, where that has the effect of committing them in turn. */
export function combine<Part extends TransactionPart>(parts: readonly Part[]): Combination<Part>[] {
  const combinations: Combination<Part>[] = [];
  const byAddress = new Map<string, Combination<Part>>();
  for (const part of parts) {
    const addresses = part.changes.writes.flatMap((write) => {
      const Key = itemKeyOf(write);
      return Key ? [textOfAddress({ TableName: operationOf(write)?.TableName, Key })] : [];
    });
    const bytes = bytesOf(part.changes);
    let combination = addresses.map((address) => byAddress.get(address)).find(Boolean);
    const merged =
      combination && combination.bytes + bytes <= ROOM_BYTES && mergeChanges(combination.changes, part.changes, false);
    if (combination && merged) {
      combination.parts.push(part);
      combination.changes = merged;
      combination.bytes += bytes;
    } else {
      combination = { parts: [part], changes: part.changes, bytes };
      combinations.push(combination);
    }
    for (const address of addresses) byAddress.set(address, combination);
  }
  return combinations;
}
