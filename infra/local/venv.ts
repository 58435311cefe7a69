import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { STATE, TOOLING } from './paths.ts';
import { makeScratch, spawnTethered } from './processes.ts';
import { SetupError } from './setup-error.ts';

const REQUIREMENTS = join(TOOLING, 'requirements.txt');

// macOS ships a python3 that is too old, often beside a newer one under its versioned name.
const PYTHON_NAMES = ['python3', 'python', 'python3.15'];
const DESCRIBE_IF_RECENT = 'import sys; sys.exit(1) if sys.version_info < (3, 15) else print(sys.prefix, sys.version)';

/** Resolves to a Python that has MiniStack, which is installed on first use. */
export async function ensureVenv(log: (line: string) => void): Promise<string> {
  const python = await findPython();
  // A new pin or a new Python gets a new folder, so a venv is never changed under a running emulator.
  const hash = createHash('sha256')
    .update(python.description)
    .update(await readFile(REQUIREMENTS));
  const venv = join(STATE, `venv-${hash.digest('hex').slice(0, 12)}`);
  if (!existsSync(venv)) {
    log('Installing the emulator (MiniStack) into .local/...');
    await install(python.command, venv);
  }
  return join(venv, 'bin', 'python');
}

async function findPython(): Promise<{ command: string; description: string }> {
  for (const command of PYTHON_NAMES) {
    const { failed, stdout } = await execa(command, ['-c', DESCRIBE_IF_RECENT], { reject: false });
    if (!failed) return { command, description: stdout };
  }
  throw new SetupError(
    'The embedded emulator needs Python 3.15 or newer on the PATH: install it, or set AWS_ENDPOINT_URL to a running LocalStack.',
  );
}

/**
 * Builds in a temporary folder and renames it, so a venv is always complete, even when runs race or are interrupted.
 */
async function install(python: string, venv: string): Promise<void> {
  await mkdir(STATE, { recursive: true });
  const draft = await mkdtemp(join(STATE, 'draft-'));
  try {
    await step([python, '-m', 'venv', draft], 'Python could not make a venv (Debian and Ubuntu need python3-venv)');
    await step(
      [join(draft, 'bin', 'python'), '-I', '-m', 'pip', 'install', '--quiet', '--no-input', '-r', REQUIREMENTS],
      'pip could not install the emulator',
    );
    await rename(draft, venv).catch((error: unknown) => {
      if (!existsSync(venv)) throw error;
    });
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}

async function step(command: string[], failure: string): Promise<void> {
  // pip keeps the shell's environment, which may name its index, proxy and certificates.
  const { exitCode, output } = await spawnTethered(command, { scratch: await makeScratch(), env: process.env }).ended;
  if (exitCode !== 0) throw new SetupError(`${failure}:\n${output}`);
}
