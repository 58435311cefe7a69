import prettyMs from 'pretty-ms';
import { describeError, type Reason } from '../../shared/operator/browser.ts';
import { line } from './terminal.ts';

export const duration = (ms: number): string =>
  prettyMs(Math.max(Math.round(ms / 1000), 0) * 1000, { unitCount: 2 }).replace(/^0ms$/, '0s');

export const ago = (time: number): string => `${duration(Date.now() - time)} ago`;

/** In UTC, like CloudWatch's logs. */
export const timestamp = (time: number): string => new Date(time).toISOString().replace(/\.\d+/, '');

export const errorText = (error: Reason | undefined): string => (error ? line(describeError(error)) : '');

export const indented = (text: string): string[] => text.split(/\r?\n/).map((part) => `  ${part}`);
