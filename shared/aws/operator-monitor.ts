import { chunkedByBytes } from '../core/model/chunked.ts';
import type { Metrics } from '../core/model/metrics.ts';
import { addMetrics } from '../core/model/metrics.ts';
import { reasonFor } from '../core/model/reason.ts';
import { SECOND } from '../core/model/settings.ts';
import type { Monitor } from '../ports.ts';
import { type AwsConfig, clientConfig } from './config.ts';
import { type Deployment, OPERATOR_LOG_STREAM } from './deployment.ts';
import { codeOf } from './failures.ts';
import { lazyClient } from './lazy.ts';
import { cloudWatchMonitor } from './monitor.ts';

/** PutLogEvents takes 1 MiB, and adds 26 bytes for each line. Our lines are too long to reach its limit of 10,000. */
const MAX_BYTES = 1024 * 1024;
const BYTES_PER_LINE = 26;

/** How long lines are collected during a long command, and so the most that a killed one loses. */
const COLLECT_MS = SECOND;

export interface BufferedMonitor extends Monitor {
  /** Sends the collected lines. It never rejects, because the changes that they describe are already stored. */
  flush(): Promise<void>;
}

/** Writes a function's log lines and metrics from anywhere, into the player's log group. It prints nothing. */
export function operatorMonitor({ settings, logGroup }: Deployment, config: AwsConfig = {}): BufferedMonitor {
  const stream = { logGroupName: logGroup, logStreamName: OPERATOR_LOG_STREAM };
  const logs = lazyClient(
    () => import('./sdk/logs.ts'),
    (sdk) => new sdk.CloudWatchLogsClient(clientConfig(config)),
  );
  const lines: string[] = [];
  const format = cloudWatchMonitor(settings.application, (line) => lines.push(line));
  let totals: Metrics = {};
  let timer: NodeJS.Timeout | undefined;
  let sending = Promise.resolve();
  let warned = false;

  async function put(messages: readonly string[]): Promise<void> {
    const { sdk, client } = await logs();
    const timestamp = Date.now();
    const logEvents = messages.map((message) => ({ message, timestamp }));
    const send = () => client.send(new sdk.PutLogEventsCommand({ ...stream, logEvents }));
    try {
      await send();
    } catch (error) {
      if (codeOf(error) !== 'ResourceNotFoundException') throw error;
      await client.send(new sdk.CreateLogStreamCommand(stream)).catch((failure: unknown) => {
        if (codeOf(failure) !== 'ResourceAlreadyExistsException') throw failure;
      });
      await send();
    }
  }

  async function sendCollected(): Promise<void> {
    format.metrics(totals);
    totals = {};
    const collected = lines.splice(0);
    // A stack that an older release deployed names no log group.
    if (!logGroup) return;
    try {
      for (const batch of batchesOf(collected)) await put(batch);
    } catch (error) {
      const { message } = reasonFor(error);
      if (!warned) process.emitWarning(`The changes are stored, but are missing from the log ${logGroup}: ${message}`);
      warned = true;
    }
  }

  function flush(): Promise<void> {
    clearTimeout(timer);
    timer = undefined;
    sending = sending.then(sendCollected);
    return sending;
  }

  return {
    flush,
    log(level, message, fields) {
      format.log(level, message, fields);
      timer ??= setTimeout(flush, COLLECT_MS);
    },
    // An operator reports only counts, so they can be added up.
    metrics(values) {
      addMetrics(totals, values);
      timer ??= setTimeout(flush, COLLECT_MS);
    },
  };
}

const batchesOf = (lines: readonly string[]) =>
  chunkedByBytes(lines, (line) => Buffer.byteLength(line) + BYTES_PER_LINE, MAX_BYTES);
