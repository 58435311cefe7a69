import type { Command } from 'commander';
import { count, withPace, withSelection } from './options.ts';
import { addVerb } from './verb.ts';

export function addTransfers(program: Command): void {
  addVerb(program, 'send <app> [file]', {
    does: 'send JSON, JSON Lines, received messages or a Lambda event',
    examples: ['send Bank dead.jsonl', 'send Bank --bodies < orders.jsonl'],
    shares: [withPace],
    changes: true,
    load: async () => (await import('../verbs/send.ts')).send,
  })
    .option('--bodies', 'each line is a body, and not {"body": …, "id": …}')
    .option('--new-ids', 'send them as new messages with no steps, even if they have been played');

  addVerb(program, 'export <app>', {
    does: 'write messages as JSON Lines, by default the dead ones',
    examples: ['export Bank > dead.jsonl', 'export Bank --cause 3f9a1c07 --output some.json'],
    shares: [withSelection],
    load: async () => (await import('../verbs/export.ts')).exportMessages,
  })
    .option('--limit <n>', 'write at most this many', count)
    .option('-o, --output <path>', 'write to a new file; a name that ends in .json gets an array');

  addVerb(program, 'import <app>', {
    does: "take over an ordinary dead-letter queue's messages as dead ones",
    examples: ['import Bank --from-queue bank-dlq'],
    shares: [withPace],
    changes: true,
    load: async () => (await import('../verbs/import.ts')).importQueue,
  }).requiredOption('--from-queue <queue>', 'its name, URL or ARN');
}
