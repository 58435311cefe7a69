/** Where the stack leaves the names that the tour needs. Applications are found by their own names. */
export const DIRECTORY_PARAMETER = '/sqs-antidote-examples';

export interface Directory {
  readonly tables: Readonly<
    Record<'accounts' | 'declines' | 'failures' | 'parts' | 'jobs' | 'shipments' | 'outages' | 'shop', string>
  >;
  /** A queue that gets every event of every example. */
  readonly feedUrl: string;
}
