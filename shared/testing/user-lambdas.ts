import type { MemoryPorts } from '../memory/ports.ts';
import type { Transaction } from '../player/api/transaction.ts';
import { exceptionClassesFrom } from '../player/exception-class.ts';
import { handlersFrom } from '../player/handlers.ts';
import { Lambdas } from './lambdas.ts';
import { withLatency } from './latency.ts';
import { type ApplicationOptions, optionsOf } from './options.ts';
import { type Network, Process } from './process.ts';
import { withUserCalls } from './user-code.ts';

/** The Lambdas that run a test's own player and exception class. `onTransaction` is told of each call of a handler. */
export function lambdasFor(
  options: ApplicationOptions,
  ports: MemoryPorts,
  network: Network,
  onTransaction: (tx: Transaction) => void,
): Lambdas {
  const { patienceMs, batchSize = 10, pollers = Infinity, latency = false } = options;
  const { clock } = ports;
  const player = optionsOf(options.player, 'player');
  const exceptionClass = optionsOf(options.exceptionClass ?? {}, 'exceptionClass');
  // As on Lambda, options that cannot work fail at once.
  handlersFrom(player);
  exceptionClassesFrom(exceptionClass);

  const toAws = latency ? withLatency(ports, network) : network;
  return new Lambdas(ports, {
    newProcess: () => new Process(ports, toAws),
    handlersIn: (process) => handlersFrom(withUserCalls(player, { process, clock, patienceMs, onTransaction })),
    exceptionClassesIn: (process) =>
      exceptionClassesFrom(withUserCalls(exceptionClass, { process, clock, patienceMs })),
    pollers: (rung) => (rung === 'input' ? pollers : Infinity),
    batchSize,
    latency,
  });
}
