import { TestApplication, type TestApplicationOptions } from './application.ts';

export type { Judge } from '../memory/store.ts';
export type { TableDefinition } from '../memory/tables/definition.ts';
export type { TestTable } from '../memory/tables/tables.ts';
export type { Attempt, RawOptions, Scheduled, TestApplication, TestApplicationOptions } from './application.ts';

/** Runs your handlers through the real player, over memory and a virtual clock. It needs no emulator. */
export function testApplication(options: TestApplicationOptions): TestApplication {
  return new TestApplication(options);
}
export type { Usage } from './usage.ts';
