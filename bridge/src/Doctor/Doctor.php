<?php

declare(strict_types=1);

namespace SLock\Bridge\Doctor;

use SLock\Internal\Examiner;

/** Checks a set-up: `slock doctor`, and the same report for a health page. */
final class Doctor
{
    /**
     * Takes a real lock under a name of its own. On Redis it also waits for a renewal, which takes about half a second.
     *
     * @param string|list<string>|null $dsn Null stands for slock.dsn.
     * @param ?string $prefix Null stands for slock.prefix.
     * @param list<string|list<string>> $allow Other back ends on which this host uses the same prefix on purpose.
     */
    public static function examine(
        #[\SensitiveParameter] string|array|null $dsn = null,
        ?string $prefix = null,
        #[\SensitiveParameter] array $allow = [],
    ): Report {
        if (!class_exists(Examiner::class, false)) {
            return self::unusable('This PHP (' . PHP_SAPI . ') has no slock extension, or one older than 0.4.0.', 'Install it, and add "extension=slock" to php.ini.');
        }
        $allowed = [];
        try {
            $examiner = new Examiner($dsn, prefix: $prefix);
            foreach ($allow as $other) {
                $there = (new Examiner($other, prefix: $prefix))->whereabouts();
                $allowed[$there['place']] = $there['dsn'];
            }
        } catch (\ValueError|\SLock\Exception $error) {
            return self::unusable($error->getMessage(), null);
        }
        $trial = (new Trial($dsn, $prefix))->run();
        // Only now is a lock folder sure to exist.
        $host = new Host($examiner, isFromSettings: $dsn === null, allowed: $allowed);
        $findings = [
            ...$host->findings(),
            ...$dsn === null ? self::ignoredVariable() : [],
            $trial,
            ...(new Weaknesses($examiner, $host->workers()))->findings(askServers: $trial->level === Finding::OK),
        ];
        $here = $examiner->whereabouts();

        return new Report($examiner->effectiveSettings()['backend'], $here['dsn'], $here['prefix'], $host->others(), $findings);
    }

    /** @return list<Finding> A warning if $SLOCK_DSN is set and has no effect. */
    public static function ignoredVariable(): array
    {
        $dsn = trim((string) getenv('SLOCK_DSN'));
        if ($dsn === '' || $dsn === trim((string) ini_get('slock.dsn'))) {
            return [];
        }

        return [Finding::warning(
            'settings',
            'SLOCK_DSN is ignored: slock.dsn has another value, or the variable was set after PHP started.',
            'Set only one of the two, and the variable before PHP starts.',
        )];
    }

    private static function unusable(string $message, ?string $mend): Report
    {
        return new Report(null, null, null, [], [Finding::failure('settings', $message, $mend)]);
    }
}
