import { Command } from 'commander';
import manifest from '../package.json' with { type: 'json' };
import { addCircuit } from './grammar/circuit.ts';
import { addCommands } from './grammar/commands.ts';
import { addConversation } from './grammar/conversation.ts';
import { count } from './grammar/options.ts';
import { addQueries } from './grammar/queries.ts';
import { addQueue } from './grammar/queue.ts';
import { addTransfers } from './grammar/transfers.ts';
import { addVerb, examplesHelp } from './grammar/verb.ts';
import { jsonOf, note } from './output/terminal.ts';

export function createProgram(): Command {
  const program = new Command('sqs-antidote')
    .description('See why messages died, fix them, and move them back.')
    .version(manifest.version, '--version', 'print the version')
    .exitOverride()
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: (text) => note(usageError(text.trim(), program.opts().json)) })
    .option('--region <region>', 'as in the AWS CLI')
    .option('--profile <name>', 'as in the AWS CLI')
    .option('--endpoint-url <url>', 'as in the AWS CLI')
    .option('--by <name>', 'the name to record in history and events (default: user@host)')
    .option('--json', 'print JSON')
    .option('-y, --yes', 'do not ask')
    .addHelpText(
      'after',
      `${examplesHelp(['status', 'list Bank --group', 'replay Bank --all --rate 50'])}\n\n${EXIT_CODES}`,
    );

  addQueries(program);
  addCommands(program);
  addTransfers(program);
  addConversation(program);
  addQueue(program);
  addCircuit(program);
  addVerb(program, 'console [app]', {
    does: 'serve all this as a local web page',
    examples: ['console --read-only'],
    load: async () => (await import('./console/command.ts')).serve,
  })
    .option('--port <n>', 'the port on 127.0.0.1 (default: a free one)', count)
    .option('--read-only', 'refuse every command that changes something');
  return program;
}

const usageError = (message: string, json: boolean | undefined) =>
  json ? jsonOf({ error: { code: 'invalid', message } }) : `${message}\nAdd --help to see the options and an example.`;

const EXIT_CODES = `Exit codes:
  0 done   1 some messages failed   2 bad input   3 not found   4 refused
  5 no credentials or denied   6 unreachable   7 unhealthy   130 interrupted
  with --wait:   8 some did not commit   9 some are still to be played`;
