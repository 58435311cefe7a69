import { MINUTE, SECOND } from '../../core/model/settings.ts';
import type { MappingStatus, StatusOptions } from './status.ts';

/**
 * Lambda's control plane takes 15 calls a second for the whole account, deployments included. One application's six
 * mappings are read at once, and after that one every 800 ms. So 20 applications take 96 s.
 */
const PACE = { burst: 6, everyMs: 800 } as const;
/** A reading is used as it is while it is fresh, and until it expires while a new one waits for the quota. */
const AGE = { freshMs: 5 * SECOND, expiredMs: 3 * MINUTE } as const;
/** How long a status waits for a new reading, when it has an older one and when it has none. */
const WAIT = { refreshMs: 500, firstMs: 3 * SECOND, allMs: 60 * MINUTE } as const;

type Read = (id: string) => Promise<MappingStatus['state']>;

/** The last known state of event source mappings. All that share one instance share its pace of calls. */
export class MappingStates {
  readonly #readings = new Map<string, { readonly at: number; readonly state: MappingStatus['state'] }>();
  readonly #underWay = new Map<string, Promise<void>>();
  #nextAt = 0;

  async of(ids: readonly string[], read: Read, since: number, options: StatusOptions): Promise<MappingStatus[]> {
    const youngerThan = (ms: number, id: string) => {
      const reading = this.#readings.get(id);
      // `since` may come from a clock that is ahead of ours.
      const oldest = Math.max(Date.now() - ms, since <= Date.now() ? since : 0);
      return reading && reading.at >= oldest ? reading : undefined;
    };
    const stale = ids.filter((id) => !youngerThan(AGE.freshMs, id));
    // If an earlier status has already given up on these, waiting again would slow every poll of the console.
    const isFirst = stale.some((id) => !youngerThan(AGE.expiredMs, id) && !this.#underWay.has(id));
    const waitMs = options.waitForMappings ? WAIT.allMs : isFirst ? WAIT.firstMs : WAIT.refreshMs;
    await within(waitMs, Promise.all(stale.map((id) => this.#underWay.get(id) ?? this.#refresh(id, read))));
    return ids.map((id) => ({ id, state: youngerThan(AGE.expiredMs, id)?.state ?? 'unknown' }));
  }

  #refresh(id: string, read: Read): Promise<void> {
    const now = Date.now();
    const startAt = Math.max(this.#nextAt, now - (PACE.burst - 1) * PACE.everyMs);
    this.#nextAt = startAt + PACE.everyMs;
    // A reading that nobody waits for must not keep the process alive.
    const refresh = new Promise((resolve) => setTimeout(resolve, Math.max(startAt - now, 0)).unref())
      .then(async () => {
        const at = Date.now();
        this.#readings.set(id, { at, state: await read(id) });
      })
      .finally(() => this.#underWay.delete(id));
    this.#underWay.set(id, refresh);
    return refresh;
  }
}

async function within(ms: number, work: Promise<unknown>): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  try {
    await Promise.race([
      work,
      new Promise((resolve) => {
        timer = setTimeout(resolve, ms);
      }),
    ]);
  } finally {
    clearTimeout(timer);
  }
}
