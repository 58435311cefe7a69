import type { Command } from 'commander';
import { addVerb, examplesHelp } from './verb.ts';

const circuit = () => import('../verbs/circuit.ts');

export function addCircuit(program: Command): void {
  const parent = program
    .command('circuit')
    .description("pause or resume one component's messages; onMessage names those of no component")
    .addHelpText('after', examplesHelp(['circuit close Bank Account']));

  addVerb(parent, 'open <app> <component>', {
    does: 'have its messages wait, uncounted, until it is closed',
    examples: ['circuit open Bank Account --reason "ledger upgrade"'],
    changes: true,
    load: async () => (await circuit()).open,
  }).option('--reason <text>', 'why, for status and the event');

  addVerb(parent, 'close <app> <component>', {
    does: 'resume its messages, oldest first',
    examples: ['circuit close Bank Account'],
    changes: true,
    load: async () => (await circuit()).close,
  }).option('--reason <text>', 'why, for the event');
}
