import { randomBytes } from 'node:crypto';
import { performance } from 'node:perf_hooks';
import type { Chance, Clock } from '../ports.ts';

/** About 25 days. Node fires a longer timer at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  until: (date) => date.getTime() - Date.now(),
  busyMs: () => performance.eventLoopUtilization().active,
  after(ms, callback) {
    if (ms <= 0) {
      const immediate = setImmediate(callback);
      return () => clearImmediate(immediate);
    }
    let timer: NodeJS.Timeout;
    const wait = (left: number) => {
      timer = left > MAX_TIMER_MS ? setTimeout(wait, MAX_TIMER_MS, left - MAX_TIMER_MS) : setTimeout(callback, left);
    };
    wait(ms);
    return () => clearTimeout(timer);
  },
};

/** Every decision needs a token, and a call for 12 random bytes costs about as much as one for 3,000. */
const POOL_BYTES = 3072;
let pool = Buffer.alloc(0);

function takeRandom(bytes: number): Buffer {
  if (pool.length < bytes) pool = randomBytes(POOL_BYTES);
  const taken = pool.subarray(0, bytes);
  pool = pool.subarray(bytes);
  return taken;
}

export const systemChance: Chance = {
  random: () => Math.random(),
  // 96 bits in 16 characters that S3 keys and SQS ids both allow.
  // A token can become a message id, which a command line would take for an option if it began with a hyphen.
  token: () => takeRandom(12).toString('base64url').replace(/^-/, '_'),
};
