import { suspensions, walk } from '../e2e/crash-walk.ts';
import { useLab } from '../e2e/harness.ts';

walk(useLab(), suspensions(0));
