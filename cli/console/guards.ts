import { createHash, timingSafeEqual } from 'node:crypto';
import type { HttpBindings } from '@hono/node-server';
import type { Context, MiddlewareHandler } from 'hono';
import { secureHeaders } from 'hono/secure-headers';
import type { Explanation } from '../../shared/operator/index.ts';

export const LOOPBACK = '127.0.0.1';

/** The body of every answer that is not a success. */
export interface Refusal {
  readonly code: Explanation['code'] | 'token' | 'forbidden';
  readonly message: string;
}

const STATUSES = {
  invalid: 400,
  token: 401,
  forbidden: 403,
  'not-found': 404,
  refused: 409,
  failed: 500,
  credentials: 502,
  denied: 502,
  unreachable: 502,
} as const satisfies Record<Refusal['code'], number>;

export const refuse = (c: Context, refusal: Refusal): Response => c.json(refusal, STATUSES[refusal.code]);

const [NONE, SELF] = [["'none'"], ["'self'"]];

/** The page shows untrusted text. Trusted Types make the browser refuse to turn any string into markup. */
export const strictHeaders = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: NONE,
    scriptSrc: SELF,
    styleSrc: SELF,
    imgSrc: SELF,
    connectSrc: SELF,
    baseUri: NONE,
    formAction: NONE,
    frameAncestors: NONE,
    requireTrustedTypesFor: ["'script'"],
    trustedTypes: NONE,
  },
  xFrameOptions: 'DENY',
  strictTransportSecurity: false,
});

/** Bodies may be personal data, which must not end up in the browser's disk cache. */
export const noStore: MiddlewareHandler = (c, next) => {
  c.header('Cache-Control', 'no-store');
  return next();
};

/** Any web page can send requests to loopback, or point its own host name at it. `Origin` and `Host` reveal both. */
export const ownOriginOnly: MiddlewareHandler<{ Bindings: HttpBindings }> = async (c, next) => {
  const { host, origin } = c.env.incoming.headers;
  const port = c.env.incoming.socket.localPort;
  const ours = [LOOPBACK, 'localhost'].some((name) => host === new URL(`http://${name}:${port}`).host);
  if (ours && (origin === undefined || origin === `http://${host}`)) return next();
  return refuse(c, { code: 'forbidden', message: 'The console answers only its own page, at the address it printed.' });
};

/**
 * Other users of the machine can reach loopback too, so requests need a token. A cookie would be sent to every port of
 * this host.
 */
export function tokenRequired(token: string): MiddlewareHandler {
  const digest = (text: string) => createHash('sha256').update(text).digest();
  const expected = digest(`Bearer ${token}`);
  return async (c, next) => {
    if (timingSafeEqual(digest(c.req.header('Authorization') ?? ''), expected)) return next();
    return refuse(c, { code: 'token', message: 'Open the address that the console printed when it started.' });
  };
}
