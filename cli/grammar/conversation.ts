import { type Command, Option } from 'commander';
import { count, withPaging } from './options.ts';
import { addVerb, examplesHelp } from './verb.ts';

const conversation = () => import('../verbs/conversation.ts');

export function addConversation(program: Command): void {
  const parent = program
    .command('conversation')
    .description('list, show, end or reopen conversations')
    .addHelpText('after', examplesHelp(['conversation list Shop']));

  addVerb(parent, 'list <app>', {
    does: 'list held conversations',
    examples: ['conversation list Shop'],
    shares: [withPaging],
    load: async () => (await conversation()).list,
  })
    .option('--ended', 'list ended ones instead')
    .option('--search <words>', 'its handle, who ended it, or its error has each word');

  addVerb(parent, 'show <app> <handle>', {
    does: 'show its state and its unfinished messages',
    examples: ['conversation show Shop order-7'],
    load: async () => (await conversation()).show,
  }).option('--limit <n>', 'how many of its messages to show (default: 25)', count);

  addVerb(parent, 'end <app> <handle>', {
    does: 'discard its waiting messages and remove its state',
    examples: ['conversation end Shop order-7 --error 127 --description "Unable to process message."'],
    changes: true,
    load: async () => (await conversation()).end,
  })
    .option('--error <code>', 'end it with this error code', count)
    .option('--description <text>', "the error's description")
    .addOption(new Option('--cleanup', 'do not tell the other side').conflicts(['error', 'description']));

  addVerb(parent, 'reopen <app> <handle>', {
    does: "let an ended conversation's handle be used again",
    examples: ['conversation reopen Shop order-7'],
    changes: true,
    load: async () => (await conversation()).reopen,
  }).option('--this-side-only', "leave the other application's side ended");
}
