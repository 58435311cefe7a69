import { mkdir, readdir, readFile, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { STATE, TOOLING } from './paths.ts';
import { makeScratch, pathWithThisNode, spawnTethered, type Tethered } from './processes.ts';
import { SetupError } from './setup-error.ts';
import { ensureVenv } from './venv.ts';

const LOGS = join(STATE, 'logs');
const LOG_LIFETIME_MS = 24 * 60 * 60 * 1000;

export interface MiniStack {
  endpoint: string;
  logFile: string;
  /** Resolves when the process has ended, for whatever reason. */
  ended: Promise<unknown>;
  stop(): Promise<void>;
}

/** Resolves once the emulator takes requests. Port 0 means any free one. */
export async function launchMiniStack(port: number, log: (line: string) => void): Promise<MiniStack> {
  const python = await ensureVenv(log);
  const logFile = await newLogFile();
  const scratch = await makeScratch();
  const launcher = spawnTethered([python, '-u', join(TOOLING, 'launcher.py'), String(port), logFile], {
    scratch,
    cwd: scratch,
    // Its Lambdas inherit this, so it has nothing from the shell but the PATH.
    env: {
      PATH: pathWithThisNode(),
      HOME: scratch,
      LANG: 'C.UTF-8',
      AWS_EC2_METADATA_DISABLED: 'true',
      MINISTACK_HOST: '127.0.0.1',
      BIND_HOST: '127.0.0.1',
      LAMBDA_EXECUTOR: 'local',
      SFTP_ENABLED: '0',
      IOT_MTLS_ENABLED: '0',
      STATE_DIR: join(scratch, 'state'),
      S3_DATA_DIR: join(scratch, 's3'),
      // Given a Docker daemon, MiniStack removes containers that it takes for its own leftovers.
      DOCKER_HOST: `unix://${join(scratch, 'no-docker.sock')}`,
    },
  });
  return { endpoint: await announcedEndpoint(launcher, logFile), logFile, ended: launcher.ended, stop: launcher.stop };
}

async function announcedEndpoint(launcher: Tethered, logFile: string): Promise<string> {
  for await (const line of createInterface({ input: launcher.stdout })) {
    // Leaving the loop pauses the stream, and the process does not count as ended until that is drained.
    setImmediate(() => launcher.stdout.resume());
    return line;
  }
  const { output } = await launcher.ended;
  throw new SetupError(output || `The emulator did not start:\n${await readFile(logFile, 'utf8')}`);
}

async function newLogFile(): Promise<string> {
  await mkdir(LOGS, { recursive: true });
  for (const name of await readdir(LOGS)) {
    // Another run may be removing the same file.
    const file = await stat(join(LOGS, name)).catch(() => undefined);
    if (file && Date.now() - file.mtimeMs > LOG_LIFETIME_MS) await rm(join(LOGS, name), { force: true });
  }
  return join(LOGS, `emulator-${Date.now()}-${process.pid}.log`);
}
