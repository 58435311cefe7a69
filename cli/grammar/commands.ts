import type { Command } from 'commander';
import { repeated, withPace, withReason, withSelection, withWait } from './options.ts';
import { addVerb } from './verb.ts';

const commands = () => import('../verbs/commands.ts');

export function addCommands(program: Command): void {
  addVerb(program, 'replay <app>', {
    does: 'move messages to the input queue, with all their attempts again',
    examples: [
      'replay Bank order-1042',
      'replay Bank --cause 3f9a1c07 --limit 10 --wait',
      'replay Bank --all --rate 50',
      'replay Bank --status scheduled --where order=1042',
    ],
    shares: [withSelection, withPace, withWait],
    changes: true,
    load: async () => (await commands()).replay,
  });

  addVerb(program, 'move <app>', {
    does: 'move messages to a queue of the ladder, and try them now',
    examples: ['move Bank --queue 4 --to 0'],
    shares: [withSelection, withPace, withWait],
    changes: true,
    load: async () => (await commands()).move,
  }).requiredOption('--to <queue>', 'input, 0 to 4, or a name such as Bank_2');

  addVerb(program, 'edit <app> <id>', {
    does: 'change a message in $EDITOR or from a file, and keep the original',
    examples: [
      'edit Bank order-1042 --replay',
      'edit Bank order-1042 --file fixed.json',
      'edit Bank order-1042 --attribute tenant=acme',
      'edit Bank order-1042 --forget charge --replay',
    ],
    changes: true,
    load: async () => (await import('../verbs/edit.ts')).edit,
  })
    .option('--file <path>', 'take the new body from a file, or - for standard input')
    .option('--attribute <name=value>', 'set an attribute (repeatable)', repeated)
    .option('--remove-attribute <name>', 'remove an attribute (repeatable)', repeated)
    .option('--forget <step>', 'clear a tx.once step, so that it runs again (repeatable)', repeated)
    .option('--force', 'accept a body that was JSON and no longer is')
    .option('--replay', 'replay it afterwards');

  addVerb(program, 'discard <app>', {
    does: 'remove messages, and release their conversations',
    examples: ['discard Bank order-1042 --reason "refunded by hand"'],
    shares: [withSelection, withReason, withPace],
    changes: true,
    load: async () => (await commands()).discard,
  });

  addVerb(program, 'purge <app>', {
    does: 'discard all that has failed on one queue',
    examples: ['purge Bank --reason "load test"'],
    shares: [withReason, withPace],
    changes: true,
    load: async () => (await commands()).purge,
  }).option('--queue <queue>', 'input, 0 to 4, or dead', 'dead');
}
