import type { Clock, Invocation, InvocationContext, Ports } from '../ports.ts';

const PORTS = ['store', 'blobs', 'queues', 'bus', 'publisher', 'mappings', 'exceptionClass', 'player'] as const;

/** One call from a process to AWS. */
export interface AwsCall {
  readonly port: (typeof PORTS)[number];
  readonly method: string;
  readonly args: readonly unknown[];
  /** Has the in-memory service answer it. */
  perform(): Promise<unknown>;
}

/** What lies between a process and AWS. It may delay a call, count it, or fail it. */
export type Network = (call: AwsCall) => Promise<unknown>;

const nothing = () => {};

export const never = (): Promise<never> => new Promise(() => {});

/** The same ports, with every call to AWS going through a network. */
export function portsOver(ports: Ports, network: Network): Ports {
  const handler: ProxyHandler<{ readonly port: AwsCall['port'] }> = {
    get:
      ({ port }, method: string) =>
      (...args: unknown[]) =>
        network({ port, method, args, perform: () => Reflect.get(ports[port], method).apply(ports[port], args) }),
  };
  const proxies = PORTS.map((port) => [port, new Proxy({ port }, handler)]);
  return { ...ports, ...Object.fromEntries(proxies) };
}

/** One of a Lambda function's processes. Once it has died, none of its calls returns and none of its timers fires. */
export class Process {
  static #invocations = 0;
  readonly ports: Ports;
  dead = false;
  readonly #clock: Clock;
  readonly #onDeath = new Set<() => void>();

  /** `skewMs` is how far its clock is ahead. */
  constructor(ports: Ports, network: Network, skewMs = 0) {
    const { clock } = ports;
    const untilDeath: Network = async (call) => {
      if (this.dead) return never();
      try {
        return await network(call);
      } finally {
        if (this.dead) await never();
      }
    };
    this.#clock = clock;
    this.ports = {
      ...portsOver(ports, untilDeath),
      clock: {
        now: () => clock.now() + skewMs,
        until: (date) => clock.until(date) - skewMs,
        busyMs: () => clock.busyMs(),
        after: (ms, callback) => clock.after(ms, () => this.dead || callback()),
      },
    };
  }

  /** Runs one invocation. Resolves to nothing if the process dies first, as it does when its time is up. */
  run<T>(timeoutMs: number, work: (invocation: Invocation) => Promise<T>): Promise<T | undefined> {
    const cancel = this.#clock.after(timeoutMs, () => this.die());
    let stopListening = nothing;
    return new Promise<T | undefined>((resolve, reject) => {
      stopListening = this.onDeath(() => resolve(undefined));
      const deadline = this.ports.clock.now() + timeoutMs;
      work({ deadline, context: this.#contextUntil(deadline) }).then(resolve, reject);
    }).finally(() => {
      cancel();
      stopListening();
    });
  }

  #contextUntil(deadline: number): InvocationContext {
    const { settings, clock } = this.ports;
    const functionName = `${settings.application}-test`;
    return {
      awsRequestId: `request-${++Process.#invocations}`,
      functionName,
      functionVersion: '$LATEST',
      invokedFunctionArn: `arn:aws:lambda:us-east-1:000000000000:function:${functionName}`,
      memoryLimitInMB: '256',
      logGroupName: `/aws/lambda/${functionName}`,
      logStreamName: 'test',
      callbackWaitsForEmptyEventLoop: true,
      getRemainingTimeInMillis: () => deadline - clock.now(),
      done: nothing,
      fail: nothing,
      succeed: nothing,
    };
  }

  /** Returns a way to stop listening. */
  onDeath(callback: () => void): () => void {
    this.#onDeath.add(callback);
    return () => this.#onDeath.delete(callback);
  }

  die(): void {
    this.dead = true;
    for (const callback of this.#onDeath) callback();
    this.#onDeath.clear();
  }
}
