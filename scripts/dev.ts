// `npm run dev`: deploys the examples to an emulator, serves the console, and stays up until interrupted.
import { randomBytes } from 'node:crypto';
import { runCommand } from '../infra/local/command.ts';
import { shellCommands } from '../infra/local/environment.ts';
import { setUpExamples } from '../infra/local/set-up.ts';
import { SetupError } from '../infra/local/setup-error.ts';
import type { Component } from '../shared/player/api/component.ts';

function portIn(variable: string, otherwise: string): number {
  const setting = process.env[variable] || otherwise;
  if (/^\d+$/.test(setting) && Number(setting) <= 65_535) return Number(setting);
  throw new SetupError(`${variable} must be a number from 0 to 65535, not "${setting}".`);
}

/** Resolves to the console's address, with failures there to explore. */
async function serveConsole(port: number): Promise<string> {
  // Loaded only now, so that no AWS client of their own can be made from the shell's settings.
  const [{ seedFailures }, { awsAccount }, { bundlePage }, { startConsole }] = await Promise.all([
    import('../examples/tour.ts'),
    import('../cli/console/account.ts'),
    import('../cli/console/bundle.ts'),
    import('../cli/console/server.ts'),
  ]);
  const [page] = await Promise.all([bundlePage(), seedFailures(), holdConversation()]);
  const { url } = await startConsole({ account: awsAccount({}, 'developer'), page, port }).catch((error: Error) => {
    throw new SetupError(error.message);
  });
  return url;
}

/** The tour's conversations all recover within seconds. This one waits for somebody to fix a method's name. */
async function holdConversation(): Promise<void> {
  const { createClient, recorder } = await import('../shared/client/index.ts');
  const conversation = `order-C-${randomBytes(3).toString('hex')}`;
  const messages = (['book', 'pakc', 'dispatch'] as const).map((method) => {
    const message = recorder<Component<'Order', Record<typeof method, (args: object) => void>>>('Order');
    message[method]({ carrier: 'road' });
    return { message, conversation };
  });
  await createClient({ application: 'Shipping' }).sendAll(messages);
}

await runCommand(async () => {
  const shell = { ...process.env };
  const consolePort = portIn('CONSOLE_PORT', '0');
  const { endpoint, env, embedded } = await setUpExamples(portIn('EMULATOR_PORT', '4566'));
  const url = await serveConsole(consolePort);
  console.log(`\nTo use it from another shell:\n\n${shellCommands(env, shell).join('\n')}\n`);
  console.log(`The console, where the examples are failing now:\n\n${url}\n`);
  console.log(`sqs-antidote is ready at ${endpoint}. Press Ctrl-C to stop.`);
  // The console's server keeps the process alive.
  if (!embedded) return new Promise(() => {});
  await embedded.ended;
  throw new SetupError(`The emulator stopped by itself; see ${embedded.logFile}.`);
});
