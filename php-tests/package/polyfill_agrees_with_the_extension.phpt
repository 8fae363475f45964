--TEST--
Without the extension, the package declares the same class, interface and exceptions
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

// The exceptions' own __toString() is left out, and so are tentative return types, which PHP code cannot declare.
$describe = <<<'PHP'
    foreach (array_slice($argv, 1) as $name) {
        $class = new ReflectionClass($name);
        echo json_encode([$name, $class->getModifiers(), $class->isInterface(), get_parent_class($name), $class->getConstants()]), "\n";
        foreach ($class->getProperties(ReflectionProperty::IS_PUBLIC) as $property) {
            echo json_encode([$name, $property->name, (string) $property->getType(), $property->getDefaultValue()]), "\n";
        }
        $methods = $class->isSubclassOf(Throwable::class) ? [] : $class->getMethods(ReflectionMethod::IS_PUBLIC | ReflectionMethod::IS_PROTECTED);
        foreach (array_filter($methods, fn($method) => !in_array($method->name, ['__debugInfo', '__serialize'])) as $method) {
            $parameter = fn($one) => [$one->name, (string) $one->getType(), $one->isOptional() ? [$one->getDefaultValue()] : []];
            echo json_encode([$method->name, array_map($parameter, $method->getParameters()), (string) $method->getReturnType()]), "\n";
        }
    }
    PHP;
$package = dirname(__DIR__, 2) . '/bridge';
// Only the doctor uses the Examiner, and it reports the extension as missing.
$names = array_diff((new \ReflectionExtension('slock'))->getClassNames(), ['SLock\Internal\Examiner']);

$run = fn(array $php) => explode("\n", Process::run([...$php, '-r', "require '{$package}/autoload.php'; {$describe}", ...$names]));
[$polyfill, $extension] = [$run([Php::binary(), '-n']), $run(Php::command())];
contains('["synchronized",', implode("\n", $polyfill));
same([[], []], [array_diff($polyfill, $extension), array_diff($extension, $polyfill)], 'only in the package, only in the extension');
done();
--EXPECT--
ok
