const MESSAGES = {
  2: 'The system cannot find the file specified.',
  5: 'Access is denied.',
  21: 'The device is not ready.',
  32: 'The process cannot access the file because it is being used by another process.',
  87: 'The parameter is incorrect.',
  193: '%1 is not a valid Win32 application.',
  1051: 'A stop control has been sent to a service that other running services are dependent on.',
  1053: 'The service did not respond to the start or control request in a timely fashion.',
  1056: 'An instance of the service is already running.',
  1058: 'The service cannot be started, either because it is disabled or because it has no enabled devices associated with it.',
  1059: 'Circular service dependency was specified.',
  1060: 'The specified service does not exist as an installed service.',
  1061: 'The service cannot accept control messages at this time.',
  1062: 'The service has not been started.',
  1067: 'The process terminated unexpectedly.',
  1068: 'The dependency service or group failed to start.',
  1072: 'The specified service has been marked for deletion.',
  1073: 'The specified service already exists.',
  1075: 'The dependency service does not exist or has been marked for deletion.',
};

export type WindowsErrorCode = keyof typeof MESSAGES;

export class WindowsError extends Error {
  readonly code: WindowsErrorCode;

  constructor(code: WindowsErrorCode) {
    super(MESSAGES[code]);
    this.code = code;
  }
}
