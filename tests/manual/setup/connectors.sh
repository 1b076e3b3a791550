#!/bin/bash
mkdir incoming
