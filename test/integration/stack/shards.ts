/** Each shard is one more query for every list and supervisor's round, and LocalStack answers some 50 a second. */
export const indexShards = 2;
