import { type ChildProcess, fork } from 'node:child_process';
import type { Profiler } from 'node:inspector';
import { fileURLToPath } from 'node:url';
import { DEFAULT_PLAYER_TIMEOUT_MS } from '../../shared/core/model/settings.ts';

const HOST = fileURLToPath(new URL('host.mjs', import.meta.url));

export interface Timing {
  readonly wallMs: number;
  /** User and system time of all of the process's threads. */
  readonly cpuMs: number;
}

/** One bundle in a process of its own, so that its CPU time and memory are nobody else's. */
export class Lambda {
  readonly bundle: string;
  readonly #child: ChildProcess;
  readonly #ended: Promise<unknown>;

  constructor(bundle: string, env: NodeJS.ProcessEnv, memoryMb = 512) {
    this.bundle = bundle;
    // Left to itself, V8 sizes its heap for this machine and not for the function.
    const young = Math.floor(memoryMb / 10);
    const execArgv = [`--max-semi-space-size=${Math.floor(young / 2)}`, `--max-old-space-size=${memoryMb - young}`];
    // V8 shrinks an idle process's heap and drops its compiled code, so whoever warmed up first would be cold again.
    execArgv.push('--no-memory-reducer');
    this.#child = fork(HOST, [bundle], { env, execArgv, stdio: ['ignore', 'pipe', 'inherit', 'ipc'] });
    // Log lines are written to a pipe, as in Lambda, and then dropped.
    this.#child.stdout?.resume();
    this.#ended = new Promise((resolve) => this.#child.once('exit', (code, signal) => resolve(signal ?? code)));
  }

  /** Resolves to the milliseconds that the import took. */
  load(): Promise<number> {
    return this.#ask({ type: 'load' });
  }

  /** Invokes the handler with each event in turn. */
  invoke<Result>(events: readonly unknown[], timeoutMs = DEFAULT_PLAYER_TIMEOUT_MS) {
    return this.#ask<Timing & { results: Result[] }>({ type: 'invoke', events, timeoutMs });
  }

  peakMegabytes(): Promise<number> {
    return this.#ask({ type: 'peakMegabytes' });
  }

  async profile(work: () => Promise<unknown>): Promise<Profiler.Profile> {
    await this.#ask({ type: 'startProfile' });
    await work();
    return this.#ask({ type: 'stopProfile' });
  }

  async stop(): Promise<void> {
    this.#child.kill('SIGKILL');
    await this.#ended;
  }

  #ask<Value>(request: object): Promise<Value> {
    return new Promise((resolve, reject) => {
      const onExit = (code: number | null, signal: string | null) =>
        reject(new Error(`${this.bundle} ended with ${signal ?? code}.`));
      this.#child.once('exit', onExit).once('message', ({ value, error }: { value: Value; error?: string }) => {
        this.#child.off('exit', onExit);
        if (error === undefined) resolve(value);
        else reject(new Error(error));
      });
      this.#child.send(request);
    });
  }
}
