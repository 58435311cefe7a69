import { type Command, Option } from 'commander';
import { parseTime, withFilter, withPaging } from './options.ts';
import { addVerb } from './verb.ts';

export function addQueries(program: Command): void {
  addVerb(program, 'status [app]', {
    does: 'show the ladder and its depths, or every application',
    examples: ['status', 'status Bank --check'],
    load: async () => (await import('../verbs/status.ts')).status,
  }).option('--check', 'exit with 7 if a message is dead, a circuit is open or there is a warning');

  addVerb(program, 'list <app>', {
    does: 'list dead, waiting and paused messages, the last sent first',
    examples: [
      'list Bank --group',
      'list Bank --where customer.id=42',
      'list Bank --queue dead --error timeout --newer-than 2h',
    ],
    shares: [withPaging, withFilter],
    load: async () => (await import('../verbs/list.ts')).list,
  }).addOption(new Option('--group', 'group them by cause').conflicts(['cursor', 'oldestFirst']));

  addVerb(program, 'show <app> <id>', {
    does: "show a message's body, attributes and history",
    examples: ['show Bank order-1042'],
    load: async () => (await import('../verbs/show.ts')).show,
  });

  addVerb(program, 'watch <app>', {
    does: 'print failures and moves as they happen',
    examples: ['watch Bank --since 5m'],
    load: async () => (await import('../verbs/watch.ts')).watch,
  }).option('--since <age>', 'start this far back', parseTime);
}
