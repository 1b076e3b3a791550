<?php

namespace MediaWiki\Extension\Weir;

use Html;
use MediaWiki\MediaWikiServices;
use Parser;

/**
 * {{#weir: NAME | OPTION=VALUE ...}} leaves a link, which resources/weir.js replaces with the live
 * result. The wiki itself never asks the server, so its pages can be cached.
 */
class Hooks {
	private const OPTIONS = [
		'view', 'statement', 'limit', 'title', 'label', 'unit', 'lang', 'x', 'y', 'series'
	];

	public static function onParserFirstCallInit( Parser $parser ): void {
		$parser->setFunctionHook( 'weir', [ self::class, 'render' ] );
	}

	public static function render( Parser $parser, string $name = '', string ...$options ): string {
		if ( !preg_match( '/^[\w-][\w.-]{0,127}$/D', $name ) ) {
			return self::error( $parser, 'weir-bad-name' );
		}
		$view = 'table';
		$parameters = [];
		foreach ( array_filter( $options, 'strlen' ) as $option ) {
			[ $key, $value ] = array_map( 'trim', explode( '=', $option, 2 ) + [ 1 => '' ] );
			if ( !in_array( $key, self::OPTIONS, true ) ) {
				return self::error( $parser, 'weir-bad-option', $key, implode( ', ', self::OPTIONS ) );
			} elseif ( $key === 'view' ) {
				$view = $value;
			} else {
				$parameters[] = $key . '=' . rawurlencode( $parser->killMarkers( $value ) );
			}
		}
		if ( $view !== 'table' && $view !== 'chart' ) {
			return self::error( $parser, 'weir-bad-view' );
		}
		$parameters[] = 'format=' . ( $view === 'chart' ? 'svg' : 'html' );
		$query = implode( '&', $parameters );

		$server = rtrim( MediaWikiServices::getInstance()->getMainConfig()->get( 'WeirServer' ), '/' );
		$words = wfMessage( 'weir-link', $name )->inLanguage( $parser->getTargetLanguage() )->text();
		$link = Html::element( 'a', [ 'href' => "$server/queries/$name/results?$query" ], $words );
		$parser->getOutput()->addModules( [ 'ext.weir' ] );
		// Wikitext cannot set an attribute that starts with data-mw, so no page can forge these.
		$attributes = [ 'class' => 'weir', 'data-mw-weir' => $name, 'data-mw-weir-query' => $query ];
		return $parser->insertStripItem( Html::rawElement( 'div', $attributes, $link ) );
	}

	private static function error( Parser $parser, string $key, string ...$values ): string {
		$message = wfMessage( $key )->plaintextParams( $values );
		$text = $message->inLanguage( $parser->getTargetLanguage() )->text();
		return '<strong class="error">' . wfEscapeWikiText( $text ) . '</strong>';
	}
}
