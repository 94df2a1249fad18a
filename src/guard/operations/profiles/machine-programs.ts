import { wordSet } from '../../../core/text.ts';

/** Programs that report on the machine, its users and its network, and not on a project. */
export const MACHINE_PROGRAMS = wordSet(`
  whoami id groups who w users last lastlog finger getent sudo crontab history
  uname hostname hostnamectl uptime lscpu lsblk lsmod lspci lsusb dmidecode dmesg journalctl mount df sysctl locale
  timedatectl systemctl service launchctl sw_vers system_profiler dscl dpkg rpm
  ps pgrep top lsof netstat ss ifconfig ip arp route iptables nft ufw
  systeminfo tasklist ipconfig net wmic`);
