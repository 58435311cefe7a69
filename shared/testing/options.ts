import { InvalidInputError } from '../core/model/errors.ts';
import type { Judge } from '../memory/store.ts';
import type { TableDefinition } from '../memory/tables/definition.ts';
import type { ExceptionClassOptions } from '../player/api/exception-class.ts';
import type { PlayerOptions } from '../player/api/options.ts';
import type { TestSettings } from './settings.ts';

/** The options of one application by itself. */
export interface ApplicationOptions extends TestSettings {
  /** What `createPlayer` returned, or what it takes. */
  readonly player: PlayerOptions | { readonly options: PlayerOptions };
  /** What `createExceptionClass` returned, or what it takes. */
  readonly exceptionClass?: ExceptionClassOptions | { readonly options: ExceptionClassOptions };
  /**
   * Your tables, by name. With them, writes are applied and conditions are evaluated. They need `dynalite`.
   * @default writes are only recorded
   */
  readonly tables?: Readonly<Record<string, TableDefinition>>;
  /** Makes a staged write fail, as DynamoDB might. */
  readonly judge?: Judge;
  /** @default 10 */
  readonly batchSize?: number;
  /**
   * How many invocations at a time take messages from the input queue.
   * @default as many as there are batches
   */
  readonly pollers?: number;
  /**
   * How long a handler may wait for something real before the clock jumps to its timeout.
   * @default 2000
   */
  readonly patienceMs?: number;
}

/** The options that a Lambda handler was made from, if it is given in their place. */
export function optionsOf<Options extends object>(
  given: Options | { readonly options: Options },
  name: 'player' | 'exceptionClass',
): Options {
  if ('options' in given) return given.options;
  if (typeof given !== 'function') return given;
  const factory = name === 'player' ? 'createPlayer' : 'createExceptionClass';
  throw new InvalidInputError(
    `${name} is not what ${factory} returned. If middleware wraps it, export the unwrapped handler too, and pass that.`,
  );
}
