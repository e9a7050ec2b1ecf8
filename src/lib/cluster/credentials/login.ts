import { UsageError } from '../../errors.ts';

/** Both are PEM. */
export interface ClientCertificate {
  cert: string;
  key: string;
}

/** What proves the user to the API server. */
export interface Login {
  authorization?: string;
  certificate?: ClientCertificate;
  /** When to ask its source again. Absent for a login that is written in the kubeconfig. */
  expiresAt?: number;
}

export function bearer(token: string): string {
  if (/[^ -~]/.test(token.trim())) {
    throw new UsageError('the token has a line break or another character that no token has', {
      hints: ['Copy it again, or log in: oc login'],
    });
  }
  return `Bearer ${token.trim()}`;
}
