import type { Command } from 'commander';
import { addVerb, examplesHelp } from './verb.ts';

const queue = () => import('../verbs/queue.ts');

export function addQueue(program: Command): void {
  const parent = program
    .command('queue')
    .description('turn the queue on or off')
    .addHelpText('after', examplesHelp(['queue enable Bank']));

  addVerb(parent, 'enable <app>', {
    does: 'turn the queue on',
    examples: ['queue enable Bank'],
    changes: true,
    load: async () => (await queue()).enable,
  });

  addVerb(parent, 'disable <app>', {
    does: 'turn the queue off; sends still succeed, and wait',
    examples: ['queue disable Bank --reason "database is down"'],
    changes: true,
    load: async () => (await queue()).disable,
  }).option('--reason <text>', 'why, for status and the event');
}
