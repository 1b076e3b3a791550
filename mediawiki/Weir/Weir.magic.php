<?php

$magicWords = [ 'en' => [ 'weir' => [ 0, 'weir' ] ] ];
