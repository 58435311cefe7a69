import type { Command } from 'commander';
import type { Verb } from '../run.ts';

interface VerbGrammar {
  readonly does: string;
  readonly examples: readonly string[];
  /** The options that it has in common with other verbs. */
  readonly shares?: readonly ((command: Command) => Command)[];
  /** Whether it changes the application that its first argument names. */
  readonly changes?: boolean;
  /** Its code, and the AWS SDK with it, is loaded only when it runs. */
  load(): Promise<Verb>;
}

export const examplesHelp = (lines: readonly string[]): string =>
  `\nExamples:\n${lines.map((line) => `  sqs-antidote ${line}`).join('\n')}`;

/** Adds a verb. Its function gets the session, then the arguments and the options as commander has parsed them. */
export function addVerb(
  parent: Command,
  usage: string,
  { does, examples, shares = [], changes, load }: VerbGrammar,
): Command {
  const command = parent
    .command(usage)
    .description(does)
    .addHelpText('after', examplesHelp(examples))
    .action(async () => {
      const { ifAllowed, run } = await import('../run.ts');
      const verb = await load();
      await run(changes ? ifAllowed(verb) : verb, command.processedArgs, command.optsWithGlobals());
    });
  for (const addOptions of shares) addOptions(command);
  return command;
}
