import { InvalidInputError } from '../../core/model/errors.ts';
import type { ItemAddress, Read } from '../../core/table/reads.ts';
import { checkGuardable, textOfAddress } from '../../core/table/reads.ts';
import type { Values } from '../../core/table/values.ts';
import { copyValues } from '../../core/table/values.ts';
import { isRefusedRead } from '../../engine/readers.ts';
import { versionAttributeOf } from '../handlers.ts';
import type { LaneContext } from '../message-run.ts';
import type { Interrupt } from './interruption.ts';
import type { Waits } from './waits.ts';

/** One attempt's calls of `tx.get`. An item is read once, so the handler sees one state of it. */
export class Reads {
  readonly done: Read[] = [];
  readonly #lane: LaneContext;
  readonly #waits: Waits;
  readonly #interrupt: Interrupt;
  readonly #byAddress = new Map<string, Promise<Read>>();

  constructor(lane: LaneContext, waits: Waits, interrupt: Interrupt) {
    this.#waits = waits;
    this.#lane = lane;
    this.#interrupt = interrupt;
  }

  async get({ TableName, Key }: ItemAddress): Promise<Values | undefined> {
    const name = () => `tx.get on ${TableName}`;
    if (!TableName || !Key || Object.keys(Key).length === 0)
      throw new InvalidInputError('tx.get needs a TableName and a Key.');
    const address = { TableName, Key: copyValues(Key, name) };
    const text = textOfAddress(address);
    if (!this.#byAddress.has(text)) this.#byAddress.set(text, this.#read(address));
    const read = await this.#byAddress.get(text);
    // The handler may change its copy, and the commit must check what was read.
    return read?.item && copyValues(read.item, name, 'handler');
  }

  async #read(address: ItemAddress): Promise<Read> {
    const { unit, handlers } = this.#lane;
    const read = {
      ...address,
      item: await this.#waits.for(unit.pending.getItem(address)).catch((error: unknown) => this.#fail(error)),
    };
    checkGuardable(read, versionAttributeOf(handlers));
    this.done.push(read);
    return read;
  }

  #fail(error: unknown): never {
    throw isRefusedRead(error) ? error : this.#interrupt({ type: 'fault', error });
  }
}
